"""The rule: when a prediction is the same as a gold object."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

from ..records import RELATION, Object, Record
from .measures import ARGUMENT, MEASURES, objects_of


@dataclass(frozen=True, slots=True)
class Rule:
    """The settings that decide when a prediction matches a gold object. `Rule.for_gold` picks the usual ones.

    `bio`, `coarse` and `subset` change no count. They only record, for the signature, how the records were obtained.

    Attributes:
        match: Compare arguments by their character "offsets", or as "strings" without white space.
        types: "strict" compares entity types. "boundaries" ignores them, both as an entity's label and on the arguments
            of a relation.
        multiset: Whether repeated entities and relations count each time. Events always do.
        symmetric: The relation labels whose two arguments may be swapped.
        typed: Whether gold gives entity types to the arguments of relations. If not, predicted ones are ignored.
        bio: How ill-formed BIO tags were read, "conlleval" or "strict", if the records came from tags.
        coarse: The name of the coarse classes that replaced the labels, if any did.
        subset: "clean" or "noisy", if only those records were scored.
        attributes: The kind and the name of each attribute that must agree too, in its value or its absence. They do
            not concern an event's arguments.
        by_attribute: The name of an attribute whose value is compared in place of the label. Objects that lack it do
            not count.
    """

    match: Literal["offsets", "strings"] = "offsets"
    types: Literal["strict", "boundaries"] = "strict"
    multiset: bool = False
    symmetric: frozenset[str] = frozenset()
    typed: bool = True
    bio: Literal["conlleval", "strict"] | None = None
    coarse: str | None = None
    subset: str | None = None
    attributes: frozenset[tuple[str, str]] = frozenset()
    by_attribute: str | None = None

    @classmethod
    def for_gold(cls, gold: Iterable[Record], **overrides: Any) -> Rule:
        """Choose the rule that suits the annotations.

        Args:
            gold: The annotated records.
            **overrides: Fields to set regardless, such as `symmetric=frozenset({"Compare"})`.

        Returns:
            A rule that compares offsets unless a gold argument has only text, the types of relation
            arguments if gold has any, and each attribute that gold has.

        Raises:
            TypeError: An override is no field of `Rule`.
        """
        objects = objects_of(gold)
        relations = (item for item in objects if item.kind == RELATION)
        default = cls(
            match="strings" if lack_offsets(objects) else "offsets",
            typed=any(argument.type for item in relations for argument in item.arguments),
            attributes=attribute_names(objects),
        )
        return replace(default, **overrides)

    def attributes_of(self, measure: str) -> list[str]:
        """Return the sorted names of the attributes that must agree under `measure`, such as "relation"."""
        return sorted(name for kind, name in self.attributes if kind == MEASURES[measure] and measure != ARGUMENT)


def attribute_names(objects: Iterable[Object]) -> frozenset[tuple[str, str]]:
    """The kind and the name of each attribute that occurs."""
    return frozenset((item.kind, name) for item in objects for name in item.attributes)


def lack_offsets(objects: Iterable[Object]) -> bool:
    """Whether any argument is given by its text alone."""
    return any(not (argument.spans or argument.implicit) for item in objects for argument in item.arguments)
