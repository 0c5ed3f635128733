"""Choosing a calibration on validation data, from sums that add up over batches and processes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import compress

import torch
import torch.nn.functional as F
from torch import Tensor

from ..records import EVENT, TRIGGER, Object, Record
from ..schema import Schema
from ..scoring import Counts, Rule, count
from ..targets.rules import consistent
from .calibration import Calibration
from .marginals import Marginals, Sets, above, bare, emptiness, marginals

TEMPERATURES = (1.0, 2.0, 3.0, 4.0, 5.0)
CUTOFFS = (0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6)
VETOES = (1.0, 0.2, 0.1, 0.05, 0.02)
_VETO_PRICE = 0.005
"""The most F1 that a veto may cost. Some cost is allowed, as its gain shows only on texts without objects."""
_DEFAULT = TEMPERATURES.index(Calibration.temperature), CUTOFFS.index(Calibration.cutoff)
_LUCK = 0.3
"""Chance alone gains about this much F1, divided by the square root of the number of gold objects."""
_PRIOR = torch.tensor([(1, marginal, marginal, marginal**2, marginal**2) for marginal in (0.0, 0.5, 1.0)]).sum(0)
"""The `moments` of three perfectly calibrated pseudo-objects, which steady the fit when there are few real ones."""


def moments(points: Iterable[tuple[float, bool]]) -> list[float]:
    """n, Σx, Σy, Σx² and Σxy, where x is an object's marginal and y whether it is right."""
    terms = [(1, x, y, x * x, x * y) for x, y in points]
    return [sum(column) for column in zip((0,) * 5, *terms, strict=True)]


def fitted_line(sums: Tensor) -> tuple[float, float]:
    """The slope and the intercept that fit summed `moments` by least squares."""
    n, x, y, xx, xy = (sums.cpu() + _PRIOR).tolist()
    slope = max(0.1, (n * xy - x * y) / (n * xx - x * x))
    return slope, (y - slope * x) / n


def tuning_sums(gold: Record, windows: Sequence[Sets], measure: str, rule: Rule, schema: Schema) -> Tensor:
    """One record's statistics under every setting, as [vetoes, temperatures, cutoffs, 8]. They add up over records.

    The last axis holds hits, gold and predicted, and then the five `moments` of the kept objects.
    """
    empties = [emptiness(sets) for sets in windows]

    @cache
    def of_kept(kept: tuple[bool, ...]) -> Tensor:
        masses = [
            {claim: x for sets in compress(windows, kept) for claim, x in marginals(sets, temperature).items()}
            for temperature in TEMPERATURES
        ]
        return cutoff_sums(gold, masses, measure, rule, schema)

    return torch.stack([of_kept(tuple(empty <= veto for empty in empties)) for veto in VETOES])


def cutoff_sums(gold: Record, masses: Sequence[Marginals], measure: str, rule: Rule, schema: Schema) -> Tensor:
    """[masses, cutoffs, 8] As `tuning_sums`, for each of several estimates of one record's marginals."""

    @cache
    def counts(objects: tuple[Object, ...], measure: str) -> Counts:
        return count(gold.objects, objects, measure, rule, gold.text)

    def points(kept: dict[Object, float]) -> Iterator[tuple[float, bool]]:
        """Each object's marginal, and whether it is right. A trigger is right only as often as gold has it."""
        seen: Counter[Object] = Counter()
        for item, x in sorted(kept.items(), key=lambda pair: -pair[1]):
            seen[item := bare(item)] += 1
            yield x, counts((item,) * seen[item], TRIGGER if item.kind == EVENT else item.kind).hits == seen[item]

    cells = []
    for mass in masses:
        likely = {claim: x for claim, x in mass.items() if x > CUTOFFS[0]}
        for cutoff in CUTOFFS:
            kept = consistent(above(likely, cutoff), schema)
            found = counts(tuple(kept), measure)
            cells.append([found.hits, found.gold, found.predicted, *moments(points(kept))])
    return torch.tensor(cells, dtype=torch.float64).unflatten(0, (len(masses), len(CUTOFFS)))


def tune(sums: Tensor, keep_default: bool = False, vetoing: bool = False) -> tuple[Calibration, Counts]:
    """Choose a calibration from the summed results of `tuning_sums`, and return it with its counts.

    On a small split the single best setting is mostly luck. So each is averaged with its neighbours, and must beat the
    default by more than chance would. With `vetoing`, the strictest veto that costs almost no F1 is chosen.
    """
    sums = sums.cpu()
    f1 = 2 * sums[..., 0] / (sums[..., 1] + sums[..., 2]).clamp(min=1)
    usual, veto = f1[:, _DEFAULT[0], _DEFAULT[1]], 0
    while vetoing and veto + 1 < len(VETOES) and usual[veto + 1] >= usual[0] - _VETO_PRICE:
        veto += 1
    sums, f1 = sums[veto], f1[veto]
    smooth = F.avg_pool2d(f1[None], 3, stride=1, padding=1, count_include_pad=False)[0] + f1 / 4
    is_better = not keep_default and smooth.max() > smooth[_DEFAULT] + _LUCK / sums[_DEFAULT][1].clamp(min=1).sqrt()
    row, column = divmod(int(smooth.argmax()), len(CUTOFFS)) if is_better else _DEFAULT
    calibration = Calibration(TEMPERATURES[row], CUTOFFS[column], *fitted_line(sums[row, column, 3:]), VETOES[veto])
    return calibration, Counts(*map(int, sums[row, column, :3]))


def tune_cutoff(sums: Tensor) -> tuple[Calibration, Counts]:
    """As `tune`, from summed `cutoff_sums` [cutoffs, 8] of marginals on which a temperature has no effect."""
    return tune(sums.expand(1, len(TEMPERATURES), -1, -1))
