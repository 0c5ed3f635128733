"""Target formats. Each is one module, and one line in the table below."""

from .base import Target, in_reference_order
from .bio import Bio
from .pointer import Pointer
from .rebel import Rebel
from .sel import Sel
from .text2event import Text2Event

__all__ = ["TARGETS", "Bio", "Pointer", "Target", "in_reference_order"]

TARGETS: dict[str, type[Target]] = {
    "pointer": Pointer,
    "rebel": Rebel,
    "text2event": Text2Event,
    "sel": Sel,
    "bio": Bio,
}

from .views import Views

TARGETS["views"] = Views
