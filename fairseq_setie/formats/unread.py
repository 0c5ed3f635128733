"""Warning about the fields of a JSON file that its reader ignores, since they may hold annotations."""

import logging
from collections import Counter
from typing import Any

logger = logging.getLogger(__name__)

_SHOWN = 20  # names in the warning
_EMPTY: tuple[Any, ...] = None, "", [], {}


class Known:
    """The fields of a JSON object that need no warning: those that are read, and those that are safe to ignore.

    `names` are separated by spaces. Each of `nested` is a field that holds further objects, alone or in lists.
    """

    def __init__(self, names: str, /, **nested: Known) -> None:
        self.names = {*names.split(), *nested}
        self.nested = nested


class Unread:
    """Counts a file's non-empty fields that are not `known`, by paths such as `objects.arguments.note`."""

    def __init__(self, known: Known | None) -> None:
        self._known = known
        self._counts: Counter[str] = Counter()

    def add(self, fields: dict[str, Any]) -> None:
        if self._known:
            self._add([fields], self._known, "")

    def _add(self, values: list[Any], known: Known, prefix: str) -> None:
        objects = []
        for value in values:
            if type(value) is dict:
                objects.append(value)
                if not known.names.issuperset(value):
                    unknown = (name for name in value if name not in known.names and value[name] not in _EMPTY)
                    self._counts.update(prefix + name for name in unknown)
            elif type(value) is list:
                values += value  # the loop goes on into these
        for name, inner in known.nested.items():
            if parts := [value[name] for value in objects if value.get(name)]:
                self._add(parts, inner, f"{prefix}{name}.")

    def warn(self, file: str) -> None:
        if self._counts:
            shown = ", ".join(f"{name!r:.60} ({count:,})" for name, count in self._counts.most_common(_SHOWN))
            more = f" and {len(self._counts) - _SHOWN:,} more" if len(self._counts) > _SHOWN else ""
            logger.warning(
                f"{file}: fields that are not read: {shown}{more}; "
                "if they hold annotations, check --format and the names of the fields in docs/formats.md"
            )
