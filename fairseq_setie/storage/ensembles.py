"""Ensembles on disk: several models that were named together, or one folder with a model folder for each."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from ..decoding.calibration import Calibration
from ..errors import SetieError, undamaged
from ..io.files import MAX_MEMBERS, MODEL_CONFIG, Models, model_names, write_json
from ..models.config import ModelConfig
from ..models.ensemble import joint_config
from ..models.provenance import Provenance, SplitScore
from .config import read_fields, versioned_part
from .fields import check_fields
from .models import find, is_ensemble, read_config

VERSION = 1
"""That of an ensemble's own file. Each member has the version of a model."""


@dataclass(frozen=True)
class Lineup:
    """The models that a name stands for. It may be just one."""

    paths: list[Path]
    calibration: Calibration | None = None
    """That of an exported ensemble."""
    scores: list[SplitScore] = field(default_factory=list)

    def configs(self) -> list[ModelConfig]:
        return [*map(read_config, self.paths)]

    def config(self, configs: Sequence[ModelConfig]) -> ModelConfig:
        """The config of the whole, from those of the models at `paths`."""
        if len(configs) == 1:
            return configs[0]
        joint = joint_config(configs, self.paths)
        return replace(
            joint, calibration=self.calibration or joint.calibration, provenance=Provenance(scores=self.scores)
        )


def lineup(models: Models, weights: bool = True) -> Lineup:
    """Find each of `models`. An exported ensemble among several counts as its members."""
    paths = [find(name, weights) for name in model_names(models)]
    found = [_read(path) if is_ensemble(path) else Lineup([path]) for path in paths]
    return found[0] if len(found) == 1 else Lineup([path for each in found for path in each.paths])


def member_folders(folder: Path, count: int) -> list[Path]:
    return [folder / f"member-{number}" for number in range(1, count + 1)]


def save(config: ModelConfig, members: int, folder: Path) -> None:
    """Write the file that makes `folder` an ensemble of its `member_folders`."""
    own = {"calibration": asdict(config.calibration), "scores": [*map(asdict, config.provenance.scores)]}
    write_json(folder / MODEL_CONFIG, {"ensemble": {"version": VERSION, "members": members} | own})


def _read(folder: Path) -> Lineup:
    path = folder / MODEL_CONFIG
    stored = versioned_part(read_fields(path), "ensemble", path)
    if not 1 <= stored["version"] <= VERSION:
        raise SetieError(
            f"{folder} is an ensemble of version {stored['version']}, and this fairseq-setie reads those up to "
            f"version {VERSION}; upgrade fairseq-setie"
        )
    with undamaged(path):
        check_fields(stored, {"members": int, "calibration": Calibration, "scores": list[SplitScore]}, "ensemble.")
        calibration = Calibration(**stored["calibration"])
        if not 2 <= stored["members"] <= MAX_MEMBERS or min(calibration.cutoff, calibration.slope) <= 0:
            raise ValueError("the field ensemble has an impossible value")
    scores = [SplitScore(**each) for each in stored["scores"]]
    return Lineup(member_folders(folder, stored["members"]), calibration, scores)
