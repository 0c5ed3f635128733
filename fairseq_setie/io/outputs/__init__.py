"""Writing results safely: the overwrite rule, a lock on each output, and atomic replacement.

A command wraps all of its work in `claimed`, and writes its result inside `replacing`.
"""

from .atomic import remove, replace, replacing, scratch_for, tidy
from .folders import DATA, INDEX, MODEL, WORK, FolderKind
from .locking import locked
from .rule import Inputs, check_not_input, claimed, is_stream, refuse_existing

__all__ = [
    "DATA",
    "INDEX",
    "MODEL",
    "WORK",
    "FolderKind",
    "Inputs",
    "check_not_input",
    "claimed",
    "is_stream",
    "locked",
    "refuse_existing",
    "remove",
    "replace",
    "replacing",
    "scratch_for",
    "tidy",
]
