"""What validation tunes, and a model stores: how marginals are computed, cut off, and shown as scores."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Calibration:
    temperature: float = 3.0
    """Divides the log-probability of each hypothesis, which a trained model overstates."""
    cutoff: float = 0.4
    """Objects with a marginal above this are kept."""
    slope: float = 1.0
    intercept: float = 0.0
    """The line from a marginal to the share of such objects that were right."""

    def score(self, marginal: float) -> float:
        return round(min(1.0, max(0.0, self.slope * marginal + self.intercept)), 4)

    def marginal(self, score: float) -> float:
        return (score - self.intercept) / self.slope
