"""A model's config as it is stored, in prepared data, checkpoints and exports, and its migrations."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, get_type_hints

from ..decoding.calibration import Calibration
from ..errors import SetieError, undamaged
from ..io.files import DATA_MANIFEST, MODEL_CONFIG, write_json
from ..models.backbones.architecture import ACTIVATIONS, Architecture
from ..models.backbones.table import FAMILIES
from ..models.config import ModelConfig
from ..models.provenance import Provenance, SplitScore
from ..models.table import all_targets, kind_for
from ..records import MAX_OBJECTS
from ..retrieval.settings import Retrieval
from ..schema import Schema
from ..set_learning.sampling import Sampling
from ..text.tokenizer import Specials, Tokenizer
from .fields import check_fields

TOKENIZER = "tokenizer.json"
VERSION = 3
"""The format version of prepared data, checkpoints and exports. A change to what any of them stores raises it."""
_PLAIN_FIELDS = (
    "target_format",
    "window",
    "noise",
    "longest_source",
    "longest_target",
    "by_sentence",
    "cuts",
    "context",
    "vetoing",
    "folds_case",
)
_PARTS = {
    "schema": Schema,
    "tokenizer": str,
    "specials": Specials,
    "architecture": Architecture | None,
    "calibration": Calibration,
    "retrieval": Retrieval,
    "provenance": Provenance,
}


@dataclass
class _SplitSize:
    records: int
    sources: int


_EXTRAS: dict[str, dict[str, Any]] = {
    MODEL_CONFIG: {"stock": dict[str, Any] | None},
    DATA_MANIFEST: {"backbone": str | None, "sampling": Sampling, "splits": dict[str, _SplitSize]},
}
"""What each file holds beside the config."""


def config_to_dict(config: ModelConfig) -> dict[str, Any]:
    """`config` as plain values, which JSON holds and `torch.load` accepts without running code."""
    return {name: getattr(config, name) for name in _PLAIN_FIELDS} | {
        "version": VERSION,
        "schema": config.schema.to_dict(),
        "tokenizer": config.tokenizer.definition,
        "specials": asdict(config.tokenizer.specials),
        "architecture": config.architecture and asdict(config.architecture),
        "calibration": asdict(config.calibration),
        "retrieval": asdict(config.retrieval),
        "provenance": asdict(config.provenance),
    }


def config_from_dict(stored: dict[str, Any], origin: object, tokenizer_origin: object = None) -> ModelConfig:
    """The inverse of `config_to_dict`. Raises `SetieError` for any fault, naming the file that `stored` came from."""
    with undamaged(origin):
        check_fields(stored, {"version": int})
    if not 1 <= stored["version"] <= VERSION:
        raise SetieError(
            f"{origin} has format version {stored['version']}, and this fairseq-setie reads "
            f"versions 1 to {VERSION}; upgrade fairseq-setie"
        )
    with undamaged(origin):
        for migrate in _MIGRATIONS[stored["version"] - 1 :]:
            stored = migrate(stored)
        check_fields(stored, {"schema": dict[str, Any]})
        stored = stored | {"schema": {"attributes": {}} | stored["schema"]}  # a schema need not say that it has none
        stored = {"provenance": asdict(Provenance())} | stored  # a model runs without one
        kinds = get_type_hints(ModelConfig)
        check_fields(stored, {name: kinds[name] for name in _PLAIN_FIELDS} | _PARTS)
        if stored["target_format"] not in all_targets():
            raise ValueError("the field target_format has an impossible value")
    with undamaged(tokenizer_origin or f"the tokenizer in {origin}"):
        tokenizer = Tokenizer(stored["tokenizer"], Specials(**stored["specials"]))
    with undamaged(origin):
        config = ModelConfig(
            kind_for(stored["target_format"]),
            schema=Schema(**stored["schema"]),
            tokenizer=tokenizer,
            architecture=stored["architecture"] and Architecture(**stored["architecture"]),
            calibration=Calibration(**stored["calibration"]),
            retrieval=Retrieval(**stored["retrieval"]),
            provenance=_provenance(stored["provenance"]),
            **{name: stored[name] for name in _PLAIN_FIELDS},
        )
        _check_values(config)
    return config


def _provenance(stored: dict[str, Any]) -> Provenance:
    return replace(Provenance(**stored), scores=[SplitScore(**each) for each in stored["scores"]])


def _check_values(config: ModelConfig) -> None:
    """Refuse values that have the right type, but would fail only when the first text is read."""
    architecture, tokenizer, calibration = config.architecture, config.tokenizer, config.calibration
    possible = {
        "window": config.window > 0,
        "longest_source": config.longest_source >= 0,
        "longest_target": config.longest_target >= 0,
        "context": config.context >= 0,
        "specials": all(0 <= (id or 0) < tokenizer.size for id in asdict(tokenizer.specials).values()),
        "calibration": min(calibration.temperature, calibration.cutoff, calibration.slope) > 0,
        "schema": all(roles for kind in config.schema.kinds for roles in config.schema.labels(kind).values()),
        "schema.attributes": all(values for named in config.schema.attributes.values() for values in named.values()),
        "schema.forbid": set(config.schema.forbid) <= set(config.schema.rules),
        "schema.events_per_trigger": 0 < config.schema.events_per_trigger <= MAX_OBJECTS,
    }
    if architecture:
        possible |= {
            "architecture.family": any(architecture.family == family.name for family in FAMILIES),
            "architecture.activation": architecture.activation in ACTIVATIONS,
            "architecture.start_id": 0 <= architecture.start_id < architecture.vocabulary,
            "architecture.positions": architecture.positions > 0,
        }
    if impossible := [name for name, holds in possible.items() if not holds]:
        raise ValueError(f"the field {impossible[0]} has an impossible value")
    if architecture and not tokenizer.fits(architecture.vocabulary):
        raise ValueError(
            f"its tokenizer has {tokenizer.size:,} tokens, and its embedding only {architecture.vocabulary:,}"
        )


def save_config(config: ModelConfig, path: Path, **extra: Any) -> None:
    """Write `config` and `extra` as JSON to `path`, with the tokenizer in a file beside it."""
    stored = config_to_dict(config)
    path.with_name(TOKENIZER).write_text(stored.pop("tokenizer"), encoding="utf-8")
    write_json(path, stored | extra)


def read_fields(path: Path) -> dict[str, Any]:
    """All that is stored at `path`, unchecked."""
    with undamaged(path):
        if not isinstance(stored := json.loads(path.read_text(encoding="utf-8-sig")), dict):
            raise ValueError("it holds no JSON object")
    return stored


def versioned_part(fields: dict[str, Any], name: str, path: Path) -> dict[str, Any]:
    """The field `name` of the file at `path`, which must be an object with a version of its own."""
    with undamaged(path):
        check_fields(fields, {name: dict[str, Any]})
        check_fields(fields[name], {"version": int}, f"{name}.")
    return fields[name]


def load_config(path: Path) -> tuple[ModelConfig, dict[str, Any]]:
    """The config at `path`, and all that is stored there."""
    stored = read_fields(path)
    with undamaged(beside := path.with_name(TOKENIZER)):
        definition = beside.read_text(encoding="utf-8")
    config = config_from_dict(stored | {"tokenizer": definition}, path, beside)
    with undamaged(path):
        check_fields(stored, _EXTRAS.get(path.name, {}))
    return config, stored


def _from_version_1(stored: dict[str, Any]) -> dict[str, Any]:
    """`stored`, with the fields that version 2 added."""
    return stored | {
        "context": 0,
        "vetoing": False,
        "retrieval": asdict(Retrieval()),
        "architecture": stored["architecture"] and {"config": ""} | stored["architecture"],
        "calibration": {"veto": 1.0} | stored["calibration"],
    }


def _from_version_2(stored: dict[str, Any]) -> dict[str, Any]:
    """`stored`, with the fields that version 3 added. Its model goes on forbidding nothing and reading case."""
    added = {"forbid": [], "allow": [], "longest_argument": 0, "events_per_trigger": 1}
    check_fields(stored, {"schema": dict[str, Any]})
    return stored | {"folds_case": False, "schema": added | stored["schema"]}


_MIGRATIONS = _from_version_1, _from_version_2
