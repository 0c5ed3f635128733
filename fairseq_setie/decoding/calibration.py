"""Calibration: the settings that validation tunes to turn marginals into kept objects and their scores."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Calibration:
    temperature: float = 3.0
    """The log-probability of each hypothesis is divided by this, since a trained model is overconfident."""
    cutoff: float = 0.4
    """Objects with a marginal above this are kept."""
    slope: float = 1.0
    intercept: float = 0.0
    """With `slope`, the line that maps a marginal above the cutoff to the chance that the object is right."""
    veto: float = 1.0
    """A window yields no objects if the probability of the empty set is above this."""

    def score(self, marginal: float) -> float:
        """The score for a marginal: on the fitted line above the cutoff, and falling linearly to 0 below it."""
        return round(min(1.0, self._line(max(marginal, self.cutoff)) * min(1.0, marginal / self.cutoff)), 4)

    def marginal(self, score: float) -> float:
        """The inverse of `score`."""
        if score < (knee := self._line(self.cutoff)):
            return self.cutoff * score / knee
        return (score - self.intercept) / self.slope

    def _line(self, marginal: float) -> float:
        return max(0.01, self.slope * marginal + self.intercept)
