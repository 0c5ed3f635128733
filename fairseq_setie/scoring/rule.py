"""The rule: when a prediction is the same as a gold object."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

from ..records import RELATION, Object, Record
from .measures import objects_of


@dataclass(frozen=True, slots=True)
class Rule:
    """The settings that decide when a prediction matches a gold object. `Rule.for_gold` picks the usual ones.

    The last three fields change no count. They only record, for the signature, how the records were obtained.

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
    """

    match: Literal["offsets", "strings"] = "offsets"
    types: Literal["strict", "boundaries"] = "strict"
    multiset: bool = False
    symmetric: frozenset[str] = frozenset()
    typed: bool = True
    bio: Literal["conlleval", "strict"] | None = None
    coarse: str | None = None
    subset: str | None = None

    @classmethod
    def for_gold(cls, gold: Iterable[Record], **overrides: Any) -> "Rule":
        """Choose the rule that suits the annotations.

        Args:
            gold: The annotated records.
            **overrides: Fields to set regardless, such as `symmetric=frozenset({"Compare"})`.

        Returns:
            A rule that compares offsets unless a gold argument has only text, and that compares the types of relation
            arguments if gold has any.

        Raises:
            TypeError: An override is no field of `Rule`.
        """
        objects = objects_of(gold)
        relations = (item for item in objects if item.kind == RELATION)
        default = cls(
            match="strings" if lack_offsets(objects) else "offsets",
            typed=any(argument.type for item in relations for argument in item.arguments),
        )
        return replace(default, **overrides)


def lack_offsets(objects: Iterable[Object]) -> bool:
    """Whether any argument is given by its text alone."""
    return any(not (argument.spans or argument.implicit) for item in objects for argument in item.arguments)
