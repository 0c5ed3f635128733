"""The rule: when a prediction is the same as a gold object."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

from ..records import RELATION, Object, Record
from .measures import objects_of


@dataclass(frozen=True, slots=True)
class Rule:
    match: Literal["offsets", "strings"] = "offsets"
    types: Literal["strict", "boundaries"] = "strict"
    """`boundaries` ignores entity types: an entity's label, and the types of a relation's arguments."""
    multiset: bool = False
    """Whether repeated entities and relations count each time. Events always do."""
    symmetric: frozenset[str] = frozenset()
    """The relation labels whose arguments may be swapped."""
    typed: bool = True
    """Whether gold gives types to the arguments of relations. If not, predicted types are ignored."""
    bio: Literal["conlleval", "strict"] | None = None
    """How ill-formed BIO tags were read, if there were tags. It is only named in the signature."""
    coarse: str | None = None
    """The name of the coarse classes that replaced the labels. It too is only named in the signature."""
    subset: str | None = None
    """Likewise `clean` or `noisy`, if only those records were scored."""

    @classmethod
    def for_gold(cls, gold: Iterable[Record], **overrides: Any) -> "Rule":
        """The default rule: offsets where gold has them all, and types where it has any."""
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
