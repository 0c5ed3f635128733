"""Max-pooling over many ranges of rows at once."""

import torch
from torch import Tensor


def range_max(rows: Tensor, firsts: Tensor, lasts: Tensor, longest: int) -> Tensor:
    """[ranges, H] The maximum of `rows` [T, H] from each of `firsts` through `lasts`, which are under `longest` apart.

    It reads a sparse table: level k holds the maxima of 2^k rows, and two entries of one level cover any range.
    """
    levels = [rows]
    for level in range(longest.bit_length() - 1):
        levels.append(torch.maximum(levels[-1], levels[-1].roll(-(2**level), 0)))
    table = torch.cat(levels)
    chosen = torch.frexp((lasts - firsts + 1).float()).exponent.long() - 1
    starts = chosen * len(rows)
    return torch.maximum(table.index_select(0, starts + firsts), table.index_select(0, starts + lasts + 1 - 2**chosen))
