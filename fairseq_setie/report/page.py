"""The whole page: scores or a summary, filters, and every record in a form that is drawn only when it is shown."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from string import Template

from ..records import Record
from ..scoring import Result
from .card import card
from .filters import Index, attribute_options, label_options
from .findings import findings_of
from .legend import colour_legend, outcome_legend
from .markup import asset, escape, join, tag
from .palette import Palette
from .places import coloured_names
from .scores import scores
from .summary import summary


def page(
    title: str,
    records: Sequence[Record],
    results: Sequence[Result] = (),
    kinds: Collection[str] | None = None,
    *,
    with_scores: bool = True,
) -> Iterator[str]:
    """Build the self-contained HTML page that `setie report` writes.

    Args:
        title: The page's title and heading.
        records: The records to show, usually predictions.
        results: What `scoring.evaluate` returned for these same records. With them, the page shows the scores, and
            marks hits, misses and false positives. Without, it summarises what was found.
        kinds: Show only these of "entity", "relation" and "event". The default is all.
        with_scores: Whether to show the tables of `results`. They mean nothing for records chosen by their errors.

    Yields:
        Pieces of HTML, to be joined or written in order. All text from the records is escaped.

    Raises:
        IndexError: `results` cover fewer records than there are.
    """
    findings = [findings_of(record, results, number, kinds) for number, record in enumerate(records)]
    every = list(chain.from_iterable(findings))
    if results:
        palette = Palette([])  # colours stand for outcomes
        shown = results if with_scores else ()
        panels = join(*(panel for result in shown for panel in scores(result, records, expanded=result is results[0])))
        legend = outcome_legend(every)
    else:
        palette = Palette(name for name, _ in Counter(coloured_names(every)).most_common())
        panels, legend = join(*summary(records, findings)), colour_legend(palette)
    yield Template(asset("page.html")).substitute(
        title=escape(title),
        style=join(asset("record.css"), asset("page.css"), palette.style()),
        scripts=join(*(tag("script", asset(name), type="module") for name in ("record.js", "tables.js", "page.js"))),
        panels=panels,
        legend=legend,
        labels=join(*label_options(every)),
        attributes=join(*attribute_options(every)),
        unless_attributes=_shown_if(any(finding.attributes for finding in every)),
        unless_wrong_attributes=_shown_if(any(finding.wrong_attributes for finding in every)),
        unless_gold=_shown_if(bool(results)),
        unless_scores=_shown_if(any(finding.score is not None for finding in every)),
    )
    index = Index()
    for record, found in zip(records, findings, strict=True):
        # A browser that runs scripts keeps the inside of <noscript> as plain text, and one that does not shows it.
        stored = card(record, found, palette)
        yield tag("noscript", stored, data_id=record.id, data_text=record.text, data_findings=index.add(record, found))
        yield "\n"
    yield tag("template", id="index", data_facets=index.facets())


def _shown_if(needed: bool) -> str:
    return "" if needed else "hidden"
