"""A record of each kind that the `spans` target must express, and configs for them."""

from dataclasses import replace

from tiny import annotated, config_for, restricted, untrained


def entities(*typed):
    return [("entity", type, ("mention", text)) for type, text in typed]


_NEWS = "Ana runs the Oslo Cafe in Bergen with Bo"
_NAMES = entities(("PER", "Ana"), ("ORG", "Oslo Cafe"), ("LOC", "Bergen"), ("PER", "Bo"))
_TYPED = [
    ("relation", "runs", ("head", "Ana", "PER"), ("tail", "Oslo Cafe", "ORG")),
    ("relation", "in", ("head", "Oslo Cafe", "ORG"), ("tail", "Bergen", "LOC")),
]
CASES = {
    "flat": annotated(_NEWS, *_NAMES),
    "nested": annotated(_NEWS, *_NAMES, *entities(("LOC", "Oslo"), ("LOC", "Oslo Cafe"))),
    "triplets": annotated(
        "The soup was cold but cheap, and the staff friendly.",
        ("relation", "POS", ("aspect", "staff"), ("opinion", "friendly")),
        ("relation", "NEG", ("aspect", "soup"), ("opinion", "cold")),
        ("relation", "POS", ("aspect", "soup"), ("opinion", "cheap")),
    ),
    "joint": annotated(_NEWS, *_NAMES, *_TYPED),
    "typed without entities": annotated(_NEWS, *_TYPED),
    "untyped with entities": annotated(_NEWS, *_NAMES, ("relation", "runs", ("head", "Ana"), ("tail", "Oslo Cafe"))),
    "symmetric": annotated(
        _NEWS, *_NAMES, *_TYPED, ("relation", "with", ("head", "Bergen", "LOC"), ("tail", "Bo", "PER"))
    ),
    "loops and twins": annotated(
        "tasty soup",
        ("relation", "POS", ("aspect", "tasty"), ("opinion", "tasty")),
        ("relation", "POS", ("aspect", "soup"), ("opinion", "tasty")),
        ("relation", "NEU", ("aspect", "soup"), ("opinion", "tasty")),
    ),
    "implicit": annotated(
        "Too salty, and no bread again",
        *entities(("food", "bread")),
        ("relation", "NEG", ("aspect", ""), ("opinion", "salty")),
        ("relation", "NEG", ("aspect", "bread"), ("opinion", "")),
        ("relation", "NEU", ("aspect", ""), ("opinion", "")),
    ),
    "events": annotated(
        "Rebels raided the place and the port at night and left",
        ("event", "attack", ("trigger", "raided"), ("who", "Rebels"), ("target", "the place"), ("where", "the place")),
        ("event", "attack", ("trigger", "raided"), ("who", "Rebels"), ("target", "the port")),
        ("event", "move", ("trigger", "raided"), ("who", "")),
        ("event", "move", ("trigger", "left")),
    ),
    "events on entities": annotated(
        _NEWS, *_NAMES, ("event", "manage", ("trigger", "runs"), ("who", "Ana", "PER"), ("what", "Oslo Cafe", "ORG"))
    ),
    "attributes": annotated(
        _NEWS,
        ("entity", "PER", ("mention", "Ana"), {"known": "true"}),
        *_NAMES[1:],
        (*_TYPED[0], {"topic": "food price"}),
        (*_TYPED[0], {"topic": "food quality"}),
        ("relation", "in", ("head", "Oslo Cafe", "ORG"), ("tail", ""), {"topic": "place"}),
        ("event", "manage", ("trigger", "runs"), ("who", "Ana", "PER"), {"negated": "true", "time": "past"}),
        ("event", "join", ("trigger", "with"), {"time": "present"}),
    ),
}


def config_of(name, backbone):
    config = config_for([CASES[name]], backbone, "spans")
    symmetric = ["with"] if name == "symmetric" else []
    return restricted(replace(config, schema=replace(config.schema, symmetric=symmetric)), [CASES[name]])


def eager(config, backbone, bias=0.0):
    """An untrained model whose generator has an effect, and which finds something in most texts."""
    model = untrained(config, backbone)
    for weight in *model.generator.query.parameters(), model.generator.aligned, model.generator.crossed:
        weight.data.normal_(std=0.05)
    if model.attributes:
        model.attributes.by_word.data.normal_(std=0.05)
    model.proposer.spans.classes.bias.data.fill_(bias)
    return model
