"""Schema files."""

from pathlib import Path
from typing import Any

from ..errors import located
from ..io.files import read_json
from ..records import ENTITY, EVENT, KINDS, RELATION
from ..schema import RULES, Schema


def read_schema(path: Path) -> Schema:
    """A schema file: any of the fields of `Schema`, SpERT's types file, or DocRED's table of names."""
    content = read_json(path)
    with located(str(path)):
        if all(isinstance(value, str) for value in content.values()):
            return Schema(names=content)
        tables = [table for name in ("entities", "relations") if isinstance(table := content.get(name), dict)]
        described = {label: value for table in tables for label, value in table.items()}
        if any(isinstance(value, dict) for value in described.values()):
            return Schema(
                symmetric=[label for label, value in described.items() if value.get("symmetric")],
                names={label: value["verbose"].lower() for label, value in described.items()},
            )
        return _checked(content)


def _checked(content: dict[str, Any]) -> Schema:
    blank = Schema().to_dict()
    for name, value in content.items():
        if name not in blank:
            raise ValueError(f"unknown field {name!r}; a schema has {', '.join(blank)}")
        if not isinstance(value, type(blank[name])):
            raise ValueError(f"{name!r} must be a {type(blank[name]).__name__}, not {value!r}")
    schema = Schema(**content)
    for rule in *schema.forbid, *schema.allow:
        if not isinstance(rule, str) or rule not in RULES:
            raise ValueError(f"{rule!r} can be neither forbidden nor allowed; those are {', '.join(RULES)}")
        if rule in schema.forbid and rule in schema.allow:
            raise ValueError(f"{rule} cannot be both forbidden and allowed")
    for kind, counts in {ENTITY: range(1, 2), RELATION: range(2, 3), EVENT: range(1, 10**6)}.items():
        for label, roles in schema.labels(kind).items():
            if not isinstance(roles, list) or len(roles) not in counts:
                raise ValueError(f"the {kind} {label} needs a list with the role of each argument")
    for kind, named in schema.attributes.items():
        if kind not in KINDS or not isinstance(named, dict) or not all(map(_are_values, named.values())):
            example = '{"event": {"negation": ["true", null]}}'
            raise ValueError(f"'attributes' must list each one's values under its kind of object, as in {example}")
    return schema


def _are_values(values: Any) -> bool:
    is_list = isinstance(values, list) and all(each is None or (each and isinstance(each, str)) for each in values)
    return is_list and any(values) and len(set(values)) == len(values)
