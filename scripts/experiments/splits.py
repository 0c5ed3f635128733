"""The data that the plan names: the four ASTE-V2 sets, and three that are made from their training files."""

import re
from pathlib import Path

SETS = "14res", "14lap", "15res", "16res"
_FILES = {"train": "train_triplets.txt", "valid": "dev_triplets.txt", "test": "test_triplets.txt"}


def splits(name: str, aste: Path) -> dict[str, list[str]]:
    """The lines of each split.

    `SET-600` trains on 600 sentences and validates on the set's others, which are many enough to tell recipes apart.
    `all` trains on the four sets together, and is tested on each. Neither sees any set's test sentences before.
    """

    def lines(split: str, *sets: str) -> list[str]:
        return [line for each in sets for line in (aste / each / _FILES[split]).read_text("utf-8").splitlines()]

    if name in SETS:
        return {split: lines(split, name) for split in _FILES}
    if name == "all":
        train = _without(lines("train", *SETS), lines("valid", *SETS) + lines("test", *SETS))
        valid = _without(lines("valid", "14lap", "15res"), lines("test", *SETS))
        return {"train": train, "valid": valid} | {f"test.{each}": lines("test", each) for each in SETS}
    own = name.removesuffix("-600")
    pool = _without(lines("train", own) + lines("valid", own), lines("test", *SETS))
    return {"train": pool[:600], "valid": pool[600:]}


def _without(lines: list[str], others: list[str]) -> list[str]:
    """Each sentence once, unless `others` have it. The sets tokenise differently, so only letters and digits count."""

    def sentence(line: str) -> str:
        return re.sub(r"\W", "", line.partition("####")[0].lower())

    taken = set(map(sentence, others))
    return list({sentence(line): line for line in lines if sentence(line) not in taken}.values())
