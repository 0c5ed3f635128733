"""Exporting a model, or several as an ensemble whose cutoff is tuned on validation data."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import batched
from pathlib import Path

import torch

from .. import storage
from ..decoding.tuning import cutoff_sums, tune_cutoff
from ..errors import SetieError
from ..extractor import Extractor
from ..io.files import Models
from ..io.outputs import replacing
from ..models.config import ModelConfig
from ..models.provenance import Provenance, SplitScore
from ..records import Record
from ..schema import aligned
from ..scoring import summary
from ..scoring.metric import Metric
from ..storage import ensembles, onnx
from ..storage.card import card, write_card

logger = logging.getLogger(__name__)

_CHUNK = 512


def export(models: Models, out: Path, onnx_precision: str | None = None, valid: Sequence[Record] | None = None) -> None:
    """Write `models` as the folder `out`: for torch, or with `onnx_precision` for ONNX Runtime."""
    lineup = ensembles.lineup(models)
    members = [storage.load(path) for path in lineup.paths]
    configs, is_single = [member.config for member in members], len(members) == 1
    config = lineup.config(configs)
    if valid is not None:
        if is_single:
            raise SetieError("--valid tunes an ensemble, such as A:B; training has tuned a single model already")
        config = _tuned(Extractor.load(models), valid)
    with replacing(out) as folder:
        if not is_single:
            folder.mkdir()
            ensembles.save(config, len(members), folder)
        places = [folder] if is_single else ensembles.member_folders(folder, len(members))
        for member, place in zip(members, places, strict=True):
            if onnx_precision:
                onnx.save(member, place, onnx_precision)
            else:
                member.save(place)
        write_card(card(config, onnx_precision, [(each, onnx_precision) for each in configs]), folder, out)


def _tuned(ensemble: Extractor, valid: Sequence[Record]) -> ModelConfig:
    """The config of `ensemble`, with the calibration that `valid` favours and the score there."""
    config, schema = ensemble.config, ensemble.config.schema
    if not any(item.label in schema.labels(item.kind) for record in valid for item in record.objects):
        raise SetieError("--valid has none of the labels that these models extract; check the file and --format")
    gold = list(aligned(valid, dict(schema.relations)))
    metric = Metric.for_gold(gold, schema)
    rows = [
        cutoff_sums(record, [mass], metric.measure, metric.rule, schema)[0]
        for chunk in batched(gold, _CHUNK, strict=False)
        for record, mass in zip(chunk, ensemble.model.marginals(chunk, ensemble.decoding, None), strict=True)
    ]
    calibration, counts = tune_cutoff(torch.stack(rows).sum(0))
    logger.info(f"valid, with the cutoff {calibration.cutoff}: {summary(counts, metric.measure, metric.rule)}")
    scores = [SplitScore.of("valid", len(gold), counts.score, metric)]
    return replace(config, calibration=calibration, provenance=Provenance(scores=scores))
