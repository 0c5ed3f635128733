from random import Random

import pytest
from span_cases import CASES as SPAN_CASES
from tiny import annotated, config_for, example_of, untrained
from tokenizers import Tokenizer

from fairseq_setie.decoding import Decoding
from fairseq_setie.models.seq2seq.predict import hypotheses
from fairseq_setie.set_learning.sampling import Sampling
from fairseq_setie.targets import in_reference_order

TRIPLETS = annotated(
    "The soup was cold but cheap, and the staff friendly.",
    ("relation", "POS", ("aspect", "staff"), ("opinion", "friendly")),
    ("relation", "NEG", ("aspect", "soup"), ("opinion", "cold")),
    ("relation", "POS", ("aspect", "soup"), ("opinion", "cheap")),
)
TYPED = annotated(
    "Ana runs the Oslo Cafe in Bergen",
    ("relation", "works", ("head", "Ana", "PER"), ("tail", "Oslo Cafe", "ORG")),
    ("relation", "works_in", ("head", "Ana", "PER"), ("tail", "Bergen", "LOC")),
    ("relation", "works_in", ("head", "Oslo Cafe", "ORG"), ("tail", "Bergen", "LOC")),
    *(
        ("entity", type, ("mention", text))
        for type, text in [("PER", "Ana"), ("ORG", "Oslo Cafe"), ("LOC", "Oslo"), ("LOC", "Bergen")]
    ),
)
EVENTS = annotated(
    "Rebels raided the place at night and left",
    ("event", "attack", ("trigger", "raided"), ("who", "Rebels"), ("place", "the place"), ("place time", "night")),
    ("event", "attack end", ("trigger", "left"), ("who", "Rebels")),
    ("event", "attack end", ("trigger", "and")),
)
MARKUP = annotated(
    "<obj> </s> is {near} <extra_id_0> and <triplet> Čapek",
    ("relation", "r", ("head", "<obj> </s>"), ("tail", "{near} <extra_id_0>")),
    ("relation", "r", ("head", "<triplet>"), ("tail", "Čapek")),
)
BROKEN_UP = annotated(
    "sore arms and legs hurt",
    ("entity", "pain", ("mention", "sore arms")),
    ("entity", "pain", ("mention", "sore…legs")),
    ("entity", "pain", ("mention", "sore…and…hurt")),
)
EVERYTHING = annotated(
    BROKEN_UP.text,
    ("entity", "pain", ("mention", "sore…legs")),
    ("relation", "r", ("head", "sore…legs"), ("tail", "hurt")),
    ("relation", "r", ("head", "sore"), ("tail", "legs…hurt")),
    ("relation", "r", ("head", ""), ("tail", "arms")),
    ("event", "e", ("trigger", "hurt"), ("what", "arms…legs", "part"), ("what", "sore")),
)

CASES = [
    *(("pointer", "bart", record) for record in (TRIPLETS, TYPED, EVENTS, MARKUP, BROKEN_UP, EVERYTHING)),
    *(("rebel", family, record) for family in ("bart", "t5") for record in (TRIPLETS, TYPED, MARKUP)),
    *(("text2event", family, EVENTS) for family in ("bart", "t5")),
    *(("sel", "t5", record) for record in (TRIPLETS, TYPED, EVENTS, MARKUP)),
    ("pointer", "bart", SPAN_CASES["attributes"]),
    ("sel", "bart", TYPED),
    ("pointer", "t5", MARKUP),
]


@pytest.fixture(params=CASES, ids=lambda case: f"{case[0]}-{case[1]}-{case[2].text[:9]}")
def case(request, backbones):
    target, family, record = request.param
    config = config_for([record], backbones[family], target, noise=0.5 if target == "sel" else 0)
    gold = in_reference_order(item for item in record.objects if item.kind in config.schema.kinds)
    return config, example_of(record, config), gold, backbones[family]


def accepts(target, source, ids):
    match = target.start(source)
    for id in ids:
        if id not in match.allowed_ids():
            return False
        match = match.advance(id)
    return match.fields() is not None


def test_every_ordering_fits_the_grammar_and_parses_to_the_gold_set(case):
    config, example, gold, _ = case
    orderings = Sampling("random*", 12, nested=True).orderings(example.units, "seed")
    assert len(orderings) > 1
    for ids in config.target.sequences(example.units, orderings):
        assert accepts(config.target, example.source, ids)
        assert config.target.parse(ids, example.source) == gold


def test_the_empty_set(case):
    config, example, _, _ = case
    (ids,) = config.target.sequences([], [()])
    assert accepts(config.target, example.source, ids)
    assert config.target.parse(ids, example.source) == []


def assert_valid(objects, config, text):
    for item in objects:
        assert config.target.obstacle(item) is None
        for argument in item.arguments:
            assert argument.text == (" ".join(text[start:end] for start, end in argument.spans) or None)


def test_any_ids_parse_to_valid_objects(case):
    config, example, _, _ = case
    random = Random(0)
    (reference,) = config.target.sequences(example.units, Sampling(count=1).orderings(example.units, ""))
    for _ in range(200):
        ids = list(reference)
        for _ in range(random.choice([1, 3, 30])):
            at = random.randrange(len(ids) + 1)
            ids[at : at + random.randrange(2)] = random.choice(
                [[], [random.choice(reference)], [random.randrange(-2, 2000)]]
            )
        assert_valid(config.target.parse(ids, example.source), config, example.source.text)


def test_constrained_decoding_of_an_untrained_model_is_grammatical(case):
    config, example, _, backbone = case
    model, source = untrained(config, backbone), example.source
    found = hypotheses(model, config, [source] * 12, Decoding(beam=1), sample=True)
    for ((ids, _),) in found:
        assert_valid(config.target.parse(ids, source), config, source.text)
        assert ids[-1] != config.target.eos or accepts(config.target, source, ids)


def test_a_malformed_unit_costs_only_itself(bart):
    config = config_for([TRIPLETS], bart)
    example = example_of(TRIPLETS, config)
    first, second, third = (unit.head for unit in example.units)
    found = config.target.parse(first + second[-2:] + third, example.source)
    assert found == [example.objects[0], example.objects[2]]


def spelling(config, ids):
    hf_tokenizer, added = Tokenizer.from_str(config.tokenizer.definition), list(config.target.symbols)
    tokens = (hf_tokenizer.id_to_token(id) or added[id - config.tokenizer.size] for id in ids)
    text = "".join(f" {token}" if token.startswith("<") else token for token in tokens)
    for old, new in {"Ġ": " ", "▁": " ", "<extra_id_0>": "(", "<extra_id_1>": ")", "<extra_id_5>": ":"}.items():
        text = text.replace(old, new)
    return text.strip()


@pytest.mark.parametrize(
    ("target", "family", "record", "expected"),
    [
        (
            "rebel",
            "bart",
            TRIPLETS,
            "<triplet> soup <subj> cold <obj> negative <subj> cheap <obj> positive "
            "<triplet> staff <subj> friendly <obj> positive </s>",
        ),
        (
            "text2event",
            "t5",
            EVENTS,
            "( ( attack raided ( who Rebels ) ( place the place ) ( place time night ) ) "
            "( attack end and ) ( attack end left ( who Rebels ) ) ) </s>",
        ),
        (
            "sel",
            "t5",
            TRIPLETS,
            "( ( aspect : soup ( negative : cold ) ( positive : cheap ) ) ( opinion : cold ) ( opinion : cheap ) "
            "( aspect : staff ( positive : friendly ) ) ( opinion : friendly ) ) </s>",
        ),
    ],
)
def test_text_targets_read_as_their_frameworks_do(backbones, target, family, record, expected):
    config = config_for([record], backbones[family], target)
    units = example_of(record, config).units
    assert spelling(config, config.target.sequences(units, Sampling().orderings(units, ""))[0]) == expected


def test_sel_has_a_schema_prompt_and_rejection_noise(backbones):
    config = config_for([TRIPLETS, EVENTS], backbones["t5"], "sel", noise=0.9)
    assert spelling(config, config.target.prompt).startswith(
        "<spot> aspect <spot> attack <spot> attack end <spot> opinion <asoc> negative"
    )
    units = example_of(TRIPLETS, config).units
    written = spelling(config, config.target.sequences(units, Sampling().orderings(units, ""))[0])
    assert "( attack : <extra_id_6> )" in written
    assert "( aspect : <extra_id_6> )" not in written
