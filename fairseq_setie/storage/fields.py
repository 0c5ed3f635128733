"""Checking stored values, such as those of a JSON file, against the annotations of the classes that they fill."""

import math
from dataclasses import is_dataclass
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

_IN_WORDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "a string",
    list: "a list",
    dict: "an object",
}


def check_fields(stored: Any, kinds: dict[str, Any], within: str = "") -> None:
    """Raise `ValueError`, naming the field, unless `stored` has each key of `kinds` with a value of that type.

    A dataclass type requires a dict with exactly its fields. Even fields with a default are required, since the model
    may have been trained with another value.
    """
    for name, kind in kinds.items():
        if name not in stored:
            raise ValueError(f"the field {within}{name} is missing")
        _check(stored[name], kind, within + name)


def _check(value: Any, kind: Any, name: str) -> None:
    if kind is Any:
        return
    if isinstance(kind, UnionType):  # always `X | None`
        if value is not None:
            _check(value, next(each for each in get_args(kind) if each is not NoneType), name)
        return
    plain = dict if is_dataclass(kind) else get_origin(kind) or kind
    if not _is_a(value, plain):
        raise ValueError(f"the field {name} must be {_IN_WORDS[plain]}, not {value!r:.40}")
    if is_dataclass(kind):
        kinds = get_type_hints(kind)
        check_fields(value, kinds, f"{name}.")
        if unknown := value.keys() - kinds:
            raise ValueError(f"the field {name}.{unknown.pop()} is unknown")
    elif plain in (list, dict):
        for key, item in enumerate(value) if plain is list else value.items():
            _check(item, get_args(kind)[-1], f"{name}.{key}")


def _is_a(value: Any, plain: type) -> bool:
    if plain is float:
        return isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
    return isinstance(value, plain)
