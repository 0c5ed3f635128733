"""The summary without gold: the commonest arguments of each label and attribute, each a link to its records."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ..records import ENTITY, EVENT, RELATION, TRIGGER, Record
from .facets import ATTRIBUTE, Facet, argument_facets, attribute_facet, link
from .findings import Finding
from .markup import Html, breakable, join, tag
from .tables import bar, panel, table

COMMONEST = 10
"""How many values are listed for each role or attribute."""

_KINDS = {RELATION: (RELATION, "relations"), TRIGGER: (EVENT, "events"), ENTITY: (ENTITY, "entities")}
"""The measures that have one finding for each object, with the singular and plural of their kind."""

_TRIGGER = f"argument.{TRIGGER}"

_Traits = dict[Facet, str]
"""The facets of one object, each with its spelling there."""


def summary(records: Sequence[Record], findings: Sequence[Sequence[Finding]]) -> Iterator[Html]:
    """A panel for each kind of object that there is, and one for each of its attributes. The first kind's are open."""
    objects: defaultdict[str, list[_Traits]] = defaultdict(list)
    holders: Counter[str] = Counter()
    for record, found in zip(records, findings, strict=True):
        holders.update({finding.measure for finding in found})
        for finding in found:
            if finding.measure in _KINDS:
                objects[finding.measure].append(_traits(finding, record))
    for rank, measure in enumerate(measure for measure in _KINDS if measure in objects):
        (kind, plural), count = _KINDS[measure], len(objects[measure])
        figures = {plural if count > 1 else kind: f"{count:,}", f"of {len(records):,} records": f"{holders[measure]:,}"}
        attributes = sorted({name for traits in objects[measure] for name, _ in traits if name.startswith(ATTRIBUTE)})
        yield panel(kind, figures, {"By label": _table("label", objects[measure], measure)}, expanded=rank == 0)
        for name in attributes:
            values = Counter(value for traits in objects[measure] for each, value in traits if each == name)
            figures = {plural: f"{values.total():,}", "distinct values": f"{len(values):,}"}
            tables = {"By value": _table(name, objects[measure], measure)}
            yield panel(f"{kind} by {_title(name)}", figures, tables, expanded=rank == 0)


def _traits(finding: Finding, record: Record) -> _Traits:
    classes = [("label", finding.label), *(attribute_facet(*pair) for pair in finding.attributes.items())]
    return {facet: facet[1] for facet in classes} | dict(argument_facets(finding, record))


def _table(name: str, objects: Sequence[_Traits], measure: str) -> Html:
    """A row for each value of the facet called `name`, the commonest first."""
    groups = defaultdict(list)
    for traits in objects:
        for facet in traits:
            if facet[0] == name:
                groups[facet].append(traits)
    most = max(map(len, groups.values()))

    def row(facet: Facet, group: list[_Traits]) -> Html:
        scope = [("measure", measure), facet]
        commonest = tag("dl", *_commonest(group, scope))
        return tag(
            "tr",
            tag("th", link(breakable(facet[1]), to=scope)),
            bar(str(len(group)), len(group) / most),
            tag("td", commonest),
        )

    rows = (row(*entry) for entry in sorted(groups.items(), key=lambda entry: (-len(entry[1]), entry[0])))
    return table([_title(name), "count", "commonest"], rows, class_="sortable summary")


def _commonest(group: Sequence[_Traits], scope: list[Facet]) -> Iterator[Html]:
    """A line for each facet name of `group`, with its commonest values in their commonest spellings."""
    spellings: defaultdict[str, defaultdict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for traits in group:
        for (name, value), spelling in traits.items():
            if (name, value) not in scope:
                spellings[name][value][spelling] += 1
    for name, values in sorted(spellings.items(), key=lambda entry: (entry[0] != _TRIGGER, entry[0])):
        counts = Counter({value: each.total() for value, each in values.items()})
        links = [
            link(_spelt(values[value]), tag("small", str(count)), to=[*scope, (name, value)])
            for value, count in counts.most_common(COMMONEST)
        ]
        rest = tag("span", f"and {len(counts) - COMMONEST:,} more") if len(counts) > COMMONEST else ""
        yield join(tag("dt", _title(name)), tag("dd", *links, rest))


def _spelt(spellings: Counter[str]) -> Html:
    ((words, _),) = spellings.most_common(1)
    return tag("bdi", breakable(words)) if words else tag("i", "implicit")


def _title(name: str) -> str:
    return name.split(".", 1)[-1]
