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
    """The line from a marginal above the cutoff to the share of such objects that were right."""
    veto: float = 1.0
    """A window holds nothing if the empty set has more probability than this."""

    def score(self, marginal: float) -> float:
        """Below the cutoff, where the line was not fitted, it falls straight to 0."""
        return round(min(1.0, self._line(max(marginal, self.cutoff)) * min(1.0, marginal / self.cutoff)), 4)

    def marginal(self, score: float) -> float:
        if score < (knee := self._line(self.cutoff)):
            return self.cutoff * score / knee
        return (score - self.intercept) / self.slope

    def _line(self, marginal: float) -> float:
        return max(0.01, self.slope * marginal + self.intercept)
