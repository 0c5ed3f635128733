"""The families of backbones. A new one is a module, and one line in this table."""

from .architecture import Architecture
from .automodel import AutoModel
from .bart import Bart
from .bert import Bert
from .family import Family
from .t5 import T5

FAMILIES: list[Family] = [
    Bart(),
    T5(),
    Bert(),
    AutoModel(),
]
"""A backbone belongs to the first that matches it. `AutoModel` matches every encoder, so it stays last."""


def family_of(architecture: Architecture) -> Family:
    """The family that `architecture` names."""
    return next(family for family in FAMILIES if family.name == architecture.family)
