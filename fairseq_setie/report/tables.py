"""What the scores and the summary are built from: sortable tables in panels that fold."""

from collections.abc import Iterable, Mapping

from .markup import Html, tag

Figures = Mapping[str, str]


def panel(title: str, figures: Figures, tables: Mapping[str, Html], *notes: str, expanded: bool) -> Html:
    """A box whose heading has `figures`, each after its value, and which opens to show `tables` under their names."""
    heading = (tag("span", tag("b", figure), f" {name}") for name, figure in figures.items())
    sections = (tag("section", tag("h3", name), tag("div", content, tabindex=0)) for name, content in tables.items())
    return tag(
        "details",
        tag("summary", tag("h2", title), *heading),
        tag("div", *sections),
        *notes,
        class_="panel",
        open="" if expanded else None,
    )


def table(columns: Iterable[str], rows: Iterable[Html], total: str = "", class_: str = "sortable") -> Html:
    head = tag("thead", tag("tr", *(tag("th", tag("span", column)) for column in columns)))
    return tag("table", head, tag("tbody", *rows), tag("tfoot", total) if total else "", class_=class_)


def bar(figure: str, share: float) -> Html:
    """A cell that shows `figure` over a bar as long as `share`, from 0 to 1."""
    return tag("td", figure, class_="bar", style=f"--share:{share:.0%}")
