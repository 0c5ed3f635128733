"""What validation and `fairseq-generate` report for a split."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..records import Record
from ..schema import Schema
from .counts import Counts
from .matching import count
from .measures import headline
from .rule import Rule


@dataclass(frozen=True)
class Metric:
    measure: str
    rule: Rule
    labels: Sequence[str]
    """The labels of the gold objects, and the entity labels that the model can predict."""

    @classmethod
    def for_gold(cls, gold: Sequence[Record], schema: Schema) -> Metric:
        """The headline measure of the kinds that `schema` has, under the rule that suits `gold`.

        Only the attributes that `schema` has are compared.
        """
        labels = sorted({*schema.entities, *(item.label for record in gold for item in record.objects)})
        rule = Rule.for_gold(gold, symmetric=frozenset(schema.symmetric))
        rule = replace(rule, attributes=rule.attributes & schema.attribute_names)
        return cls(headline(gold, schema.kinds), rule, labels)

    def counts(self, gold: Sequence[Record], predicted: Sequence[Record]) -> Counts:
        """Summed over the pairs of records."""
        pairs = zip(gold, predicted, strict=True)
        counts = (count(one.objects, other.objects, self.measure, self.rule, one.text) for one, other in pairs)
        return sum(counts, Counts())
