"""Target formats: how a set of objects is written as the ids that a model learns.

Each generated format is one module, and one line in `SEQUENCE_TARGETS`.
"""

from .base import Target, in_reference_order
from .bio import Bio
from .pointer import Pointer
from .rebel import Rebel
from .sel import Sel
from .sequence import SequenceTarget
from .text2event import Text2Event

__all__ = ["SEQUENCE_TARGETS", "Bio", "Pointer", "SequenceTarget", "Target", "in_reference_order"]

SEQUENCE_TARGETS: dict[str, type[SequenceTarget]] = {
    "pointer": Pointer,
    "rebel": Rebel,
    "text2event": Text2Event,
    "sel": Sel,
}
