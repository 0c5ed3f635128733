"""The dictionary that fairseq expects of a task."""

from collections.abc import Sequence
from typing import Any

from fairseq.data import Dictionary
from torch import Tensor

from ..compute.packing import padded
from ..models.config import ModelConfig


class Vocabulary(Dictionary):
    """It tells a stock architecture its size and special ids, and gives `fairseq-generate` its lines.

    That command prints only what a dictionary makes of ids, while a target's ids mean nothing without their
    source. So what is to be printed travels as negative ids, one for each character.
    """

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        specials, self._size = config.tokenizer.specials, config.vocabulary
        self.pad_index, self.unk_index = specials.pad, specials.unk
        self.bos_index = self.eos_index = specials.eos

    def __len__(self) -> int:
        return self._size

    def printable(self, lines: Sequence[str]) -> Tensor:
        """Encode `lines` as the negative ids that `string` prints, with the shape [lines, characters]."""
        one_line = (" ".join(line.splitlines()) or " " for line in lines)
        return padded([[~ord(character) for character in line] for line in one_line], self.pad_index)

    def string(self, tensor: Tensor, *_: Any, **__: Any) -> str:
        return "".join(chr(~id) for id in tensor.tolist() if id < 0)
