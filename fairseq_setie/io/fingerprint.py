"""A quick test of whether a large file or folder is still the same one."""

import hashlib
from pathlib import Path

_BLOCKS, _BLOCK_BYTES = 64, 4096


def fingerprint(path: Path) -> str:
    """A hash of blocks from all over the file, or a folder's largest file. A copy elsewhere has the same one."""
    if path.is_dir():
        path = max(filter(Path.is_file, sorted(path.iterdir())), key=lambda each: each.stat().st_size)
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for block in range(_BLOCKS):
            file.seek(size * block // _BLOCKS)
            digest.update(file.read(_BLOCK_BYTES))
    return digest.hexdigest()
