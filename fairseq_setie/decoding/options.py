"""The settings of decoding."""

from dataclasses import dataclass

from ..errors import SetieError


@dataclass(frozen=True)
class Decoding:
    beam: int = 8
    """The width of the beam search."""
    margin: float = 7.0
    """A beam that falls this many nats behind is dropped."""
    threshold: float | None = None
    """Keep the objects whose score is above this. With None, the cutoff that validation chose applies."""
    best_sequence: bool = False
    """Keep the objects of the likeliest hypothesis, not those with high marginals. `threshold` still applies."""
    constrained: bool = True
    """Whether the output must follow the target format's grammar and the schema's rules."""

    def __post_init__(self) -> None:
        if self.beam < 1:
            raise SetieError(f"the beam must be at least 1, not {self.beam}")
        if not 0 <= (self.threshold or 0) < 1:
            raise SetieError(f"the threshold must be from 0 to below 1, not {self.threshold}")
