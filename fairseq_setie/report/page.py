"""The whole page: scores, filters, and every record in a form that the browser draws only when it is shown."""

import json
import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from string import Template

from ..records import Record
from ..scoring import Result
from .card import card
from .findings import LISTED, Finding, findings_of
from .markup import Html, asset, escape, join, tag
from .places import Palette
from .scores import scores


def page(
    title: str, records: Sequence[Record], results: Sequence[Result] = (), kinds: Collection[str] | None = None
) -> Iterator[str]:
    """Build the self-contained HTML page that `setie report` writes.

    Args:
        title: The page's title and heading.
        records: The records to show, usually predictions.
        results: What `scoring.evaluate` returned for these same records. With them, the page shows the scores, and
            marks hits, misses and false positives.
        kinds: Show only these of "entity", "relation" and "event". The default is all.

    Yields:
        Pieces of HTML, to be joined or written in order. All text from the records is escaped.

    Raises:
        IndexError: `results` cover fewer records than there are.
    """
    findings = [
        findings_of(record, {result.measure: result.verdicts[index] for result in results}, kinds)
        for index, record in enumerate(records)
    ]
    labels = Counter((finding.measure, finding.fact.label) for found in findings for finding in found)
    numbers = {label: number for number, label in enumerate(sorted(labels))}
    yield Template(asset("page.html")).substitute(
        title=escape(title),
        style=join(asset("page.css"), asset("record.css")),
        script=asset("page.js"),
        scores=join(*(scores(result, expanded=result is results[0]) for result in results)),
        labels=join(*_options(labels, numbers)),
        unless_gold="" if results else "hidden",
    )
    palette = Palette()
    for record, found in zip(records, findings, strict=True):
        # A browser that runs scripts keeps the inside of <noscript> as plain text, and one that does not shows it.
        stored = card(record, found, palette)
        yield tag("noscript", stored, data_id=record.id, data_text=record.text, data_findings=_index(found, numbers))
        yield "\n"


def _options(labels: Counter[tuple[str, str]], numbers: dict[tuple[str, str], int]) -> Iterator[Html]:
    """The choices of the label filter. The value of each lists the numbers of its labels."""
    for measure in LISTED:
        if group := {key: str(number) for key, number in numbers.items() if key[0] == measure}:
            every = tag("option", f"every {measure}", value=" ".join(group.values()))
            each = (tag("option", f"{key[1]} ({labels[key]:,})", value=number) for key, number in group.items())
            yield tag("optgroup", every, *each, label=measure)


def _index(findings: Iterable[Finding], numbers: dict[tuple[str, str], int]) -> str:
    """The label number, outcome and score of each finding, as JSON for the page's filters."""
    rows = [(numbers[found.measure, found.fact.label], found.outcome, _finite(found.score)) for found in findings]
    return json.dumps(rows, separators=(",", ":"))


def _finite(score: float | None) -> float | None:
    """`score`, or None for NaN and infinity, which JSON lacks."""
    return score if score is not None and math.isfinite(score) else None
