"""One warning for a fault that a file may have thousands of times."""

import logging
from dataclasses import dataclass

logger = logging.getLogger(__name__)


@dataclass
class FaultCounter:
    """Counts the occurrences of one fault, so that `warn` can log their number and the place of the first."""

    fault: str
    count: int = 0
    first: str = ""

    def add(self, place: str, count: int = 1) -> None:
        if not self.count:
            self.first = place
        self.count += count

    def warn(self) -> None:
        if self.count:
            logger.warning("%s: %d (the first: %s)", self.fault, self.count, self.first)
