"""The page to paste text into. It shows what `report` draws, with the report's style and script."""

from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from string import Template

from ..records import KINDS, Record
from ..report import record_html
from ..report.markup import asset
from ..schema import Schema


@cache
def form(needs_token: bool) -> str:
    own = files(__package__)
    return Template(own.joinpath("page.html").read_text(encoding="utf-8")).substitute(
        style=asset("record.css") + asset("page.css"),
        pointing=asset("record.js"),
        script=own.joinpath("page.js").read_text(encoding="utf-8"),
        unless_token="" if needs_token else "hidden",
    )


def drawn(records: Iterable[Record], schema: Schema) -> str:
    """`records` as HTML, in which a label has the same colour in every answer."""
    labels = [label for kind in KINDS for label in schema.labels(kind)]
    return "".join(record_html(record, labels) for record in records)
