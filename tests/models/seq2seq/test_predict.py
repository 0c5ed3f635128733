import math
from random import Random

import pytest
from tiny import DEVICES, annotated, config_for, reviews, untrained

from fairseq_setie import Extractor
from fairseq_setie.decoding import Decoding
from fairseq_setie.decoding.calibration import Calibration
from fairseq_setie.decoding.choice import choose
from fairseq_setie.schema import Schema

ALPHABET = [*"ab .\n\r\t'<>\0é北\u0301\u200d\u00a0😀", "</s>", "soup", "  "]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("family", ["bart", "t5"])
def test_any_text_gives_one_record_with_exact_slices_whatever_the_batch(backbones, family, device):
    random = Random(0)
    texts = ["", " ", *("".join(random.choices(ALPHABET, k=random.randint(1, 12))) for _ in range(25))]
    config = config_for(reviews(), backbones[family], window=8, cuts=None if family == "bart" else [])
    model = untrained(config, backbones[family]).to(device)
    model.head.symbols.data[0] = 0
    extractor = Extractor(model, config, Decoding(threshold=0, margin=20))

    records = extractor.extract(texts)
    assert [record.text for record in records] == texts
    assert records[0].objects == records[1].objects == ()
    arguments = [
        (record.text, argument) for record in records for item in record.objects for argument in item.arguments
    ]
    assert len(arguments) > 25
    assert all(text[slice(*argument.spans[0])] == argument.text for text, argument in arguments)
    for record in records:
        (alone,) = extractor.extract(record.text)
        assert [item.arguments for item in alone.objects] == [item.arguments for item in record.objects]


@pytest.mark.parametrize(("threshold", "kept"), [(None, "ab"), (0, "ab"), (0.5, "ab"), (0.7, "a"), (0.95, "")])
def test_a_threshold_thins_out_the_best_sequence(threshold, kept):
    a, b, c = annotated("a b c", *(("entity", label, ("mention", label)) for label in "abc")).objects
    sets = [([a, b], math.log(0.6)), ([a, c], math.log(0.3)), ([], math.log(0.1))]
    chosen = choose([sets], Calibration(temperature=1), Decoding(threshold=threshold, best_sequence=True), Schema())
    assert {item.label: item.score for item in chosen} == {label: {"a": 0.9, "b": 0.6}[label] for label in kept}
