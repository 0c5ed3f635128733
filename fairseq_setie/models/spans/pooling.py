"""Max-pooling over many ranges of rows at once."""

import torch
import torch.nn.functional as F
from torch import Tensor

from ...text.sources import MAX_WINDOW


def range_max(rows: Tensor, firsts: Tensor, lasts: Tensor, longest: int) -> Tensor:
    """[ranges, H] The maximum of `rows` [T, H] from each of `firsts` through `lasts`, which are under `longest` apart.

    It reads a sparse table: level k holds the maxima of 2^k rows, and two entries of one level cover any range. An
    exported graph has the levels for the longest window that there can be.
    """
    levels = [rows]
    for level in range((MAX_WINDOW if torch.compiler.is_compiling() else longest).bit_length() - 1):
        levels.append(torch.maximum(levels[-1], F.pad(levels[-1], (0, 0, 0, 2**level))[2**level :]))
    table, sizes = torch.cat(levels), 2 ** torch.arange(len(levels), device=rows.device)
    chosen = ((lasts - firsts + 1)[:, None] >= sizes).sum(1) - 1
    starts, later = chosen * rows.size(0), lasts + 1 - sizes[chosen]
    return torch.maximum(table.index_select(0, starts + firsts), table.index_select(0, starts + later))
