"""A last line that tells Markdown as this project wrote it from what a user wrote or edited."""

import zlib
from pathlib import Path


def stamped(text: str) -> str:
    checksum = zlib.crc32(text.encode())
    return f"{text}<!-- Written by fairseq-setie, which never replaces an edited copy. {checksum:08x} -->\n"


def is_stamped(path: Path) -> bool:
    """Whether the file at `path` is a result of `stamped`, unchanged."""
    text = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    return text == stamped(text.rpartition("<!--")[0])
