"""The spaCy component `setie`. spaCy imports this module through an entry point, whenever it makes a pipeline."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup
from spacy.util import filter_spans, minibatch

from ..records import ENTITY, EVENT, RELATION, Record

if TYPE_CHECKING:
    from ..extractor import Extractor


class DocArgument(NamedTuple):
    """An `Argument`, with spaCy's spans. There are several if it is discontinuous, and none if it has no place."""

    role: str
    spans: list[Span]
    text: str | None
    type: str | None


class DocObject(NamedTuple):
    """A relation or an event in a `Doc`."""

    label: str
    arguments: list[DocArgument]
    score: float
    attributes: dict[str, str]


class Component:
    """Puts what `extractor` finds into each `Doc`, under `name`. With `set_ents`, entities go into `doc.ents` too."""

    def __init__(self, extractor: "Extractor", name: str = "setie", set_ents: bool = True) -> None:
        self.extractor, self.name, self.set_ents = extractor, name, set_ents

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 512) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            for doc, record in zip(batch, self.extractor.extract(doc.text for doc in batch), strict=True):
                self._annotate(doc, record)
                yield doc

    def _annotate(self, doc: Doc, record: Record) -> None:
        # Only JSON values are stored, so that the doc can be serialized, as `n_process` and `DocBin` need.
        doc._.setie = (doc._.setie or {}) | {self.name: [item.to_dict() for item in record.objects]}
        entities = [
            (item.score, _spans(doc, item.arguments[0].spans, item.label))
            for item in record.objects
            if item.kind == ENTITY
        ]
        scores = [score for score, parts in entities for _ in parts]
        spans = [part for _, parts in entities for part in parts]
        doc.spans[self.name] = SpanGroup(doc, name=self.name, attrs={"scores": scores}, spans=spans)
        if self.set_ents and self.extractor.config.schema.entities:
            taken = {token.i for entity in doc.ents for token in entity}
            whole = [parts[0] for _, parts in entities if len(parts) == 1]
            free = [span for span in whole if taken.isdisjoint(range(span.start, span.end))]
            doc.set_ents([*doc.ents, *filter_spans(free)])


@Language.factory(
    "setie",
    default_config={"threshold": None, "device": None, "precision": None, "index": None, "set_ents": True},
    assigns=["doc.ents", "doc.spans", "doc._.setie"],
)
def make_component(
    nlp: Language,
    name: str,
    model: str,
    threshold: float | None,
    device: str | None,
    precision: str | None,
    index: str | None,
    set_ents: bool,
) -> Component:
    """Load the component. All but `set_ents` of its config are arguments of `Extractor.load`."""
    from ..extractor import Extractor

    return Component(
        Extractor.load(model, device, threshold=threshold, precision=precision, index=index), name, set_ents
    )


def _spans(doc: Doc, offsets: Iterable[tuple[int, int]], label: str) -> list[Span]:
    """The spans at character `offsets`. One that cuts a token takes all of it."""
    spans = (doc.char_span(start, end, label, alignment_mode="expand") for start, end in offsets)
    return [span for span in spans if span is not None]


def _objects(kind: str, doc: Doc) -> list[DocObject]:
    def argument(fields: dict[str, Any]) -> DocArgument:
        spans = _spans(doc, fields.get("spans", ()), fields["role"])
        return DocArgument(fields["role"], spans, fields.get("text"), fields.get("type"))

    return [
        DocObject(item["label"], list(map(argument, item["arguments"])), item["score"], item.get("attributes", {}))
        for objects in (doc._.setie or {}).values()
        for item in objects
        if item["kind"] == kind
    ]


Doc.set_extension("setie", default=None, force=True)
Doc.set_extension("setie_relations", getter=partial(_objects, RELATION), force=True)
Doc.set_extension("setie_events", getter=partial(_objects, EVENT), force=True)
