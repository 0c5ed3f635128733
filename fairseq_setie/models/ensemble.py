"""Several models that extract as one, by the mean of their marginals."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from statistics import fmean
from typing import Any, NamedTuple

from ..decoding.calibration import Calibration
from ..decoding.choice import choose_among
from ..decoding.marginals import Marginals
from ..decoding.options import Decoding
from ..errors import SetieError
from ..records import KINDS, RELATION, Record
from ..retrieval import Retriever
from ..retrieval.context import with_context
from ..schema import Schema
from .config import ModelConfig
from .provenance import Provenance


class Member(NamedTuple):
    config: ModelConfig
    model: Any


@dataclass(frozen=True)
class Ensemble:
    """Its members may differ in kind and in tokenizer, since their claims are about offsets into the text."""

    members: Sequence[Member]

    def check(self, decoding: Decoding) -> None:
        """Raise `SetieError` for a setting that the ensemble, or one of its members, would ignore."""
        if decoding.best_sequence:
            raise SetieError(
                "an ensemble has no one likeliest sequence; leave out --best-sequence (best_sequence=True)"
            )
        for config, _ in self.members:
            config.kind.check(decoding)

    def marginals(self, records: Sequence[Record], decoding: Decoding, retriever: Retriever | None) -> list[Marginals]:
        """For each record, the mean of each claim's marginal. A member that does not make the claim counts as 0."""
        means: list[Marginals] = [defaultdict(float) for _ in records]
        for config, model in self.members:
            read = with_context(records, config.windowing, retriever) if retriever and config.context else records
            for mean, own in zip(means, config.kind.marginals(model, config, read, decoding), strict=True):
                for claim, marginal in own.items():
                    mean[claim] += marginal / len(self.members)
        return means

    def predict(
        self, config: ModelConfig, records: Sequence[Record], decoding: Decoding, retriever: Retriever | None
    ) -> list[Record]:
        """`records`, with the objects that the ensemble finds. `config` is from `joint_config`."""
        return [
            replace(record, objects=tuple(choose_among(mass, config.calibration, decoding, config.schema)))
            for record, mass in zip(records, self.marginals(records, decoding, retriever), strict=True)
        ]


def joint_config(configs: Sequence[ModelConfig], names: Sequence[object]) -> ModelConfig:
    """The config that stands for an ensemble, with the mean of its members' calibrations.

    It forbids what all members forbid, and reads context if any does. Raises `SetieError`, with two of the members'
    `names`, unless all extract the same labels.
    """
    first = _extracted(configs[0].schema)
    for config, name in zip(configs, names, strict=True):
        if unshared := sorted(first ^ _extracted(config.schema)):
            has, lacks = (names[0], name) if unshared[0] in first else (name, names[0])
            raise SetieError(
                f"the models of an ensemble need one schema, but {has} has {unshared[0]} and {lacks} has not"
            )
    lead = next((config for config in configs if config.context), configs[0])
    forbid = [rule for rule in lead.schema.forbid if all(rule in config.schema.forbid for config in configs)]
    calibration = Calibration(*map(fmean, zip(*(astuple(config.calibration) for config in configs), strict=True)))
    return replace(lead, schema=replace(lead.schema, forbid=forbid), calibration=calibration, provenance=Provenance())


def _extracted(schema: Schema) -> set[str]:
    """Its labels with their roles, and its attributes, in words. An event's optional roles may differ by chance."""
    labels = {
        f"the {kind} {label}({', '.join(roles[: 1 + (kind == RELATION)])})"
        for kind in KINDS
        for label, roles in schema.labels(kind).items()
    }
    return labels | {f"the attribute {name} of each {kind}" for kind, name in schema.attribute_names}
