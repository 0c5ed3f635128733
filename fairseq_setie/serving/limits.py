"""How much the server takes on."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    max_bytes: int = 1_000_000
    """The largest body of a request."""
    max_texts: int = 1_000
    """The most texts in a request."""
    queue: int = 256
    """The most requests that are accepted and not yet answered."""
    batch_characters: int = 8_000
    """A batch is full once it has this many characters."""
    upload_seconds: float = 30
    """How long a body may take to arrive. Without this, a stalled client could keep the server from stopping."""
