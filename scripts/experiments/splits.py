"""The data that the plan names: public sets, and others that are made from them."""

import json
import re
from pathlib import Path

SETS = "14res", "14lap", "15res", "16res"
_FILES = {"train": "train_triplets.txt", "valid": "dev_triplets.txt", "test": "test_triplets.txt"}
_OTHERS = {
    "conll04": ("spert", "conll04/conll04_%.json"),
    "scierc": ("spert", "scierc/spert/scierc_%.json"),
    "phee": ("dygie", "phee/eeqa/%.json"),
    "asqp": ("asqp", "asqp-rest15/%.txt"),
    "acos": ("acos", "acos-laptop/%.tsv"),
    **{domain: ("conll", f"crossner/{domain}/%.txt") for domain in ("ai", "literature", "science")},
}
"""Each one's format and files, where % stands for train, dev or test."""


def files(name: str, root: Path) -> tuple[str, dict[str, bytes]]:
    """The format, and the content of each split. MultiCoNER has no test file: its dev file stands in for one."""
    if name == "multiconer":
        paths = {"train": "multiconer2/en-train.conll", "test": "multiconer2/en-dev.conll"}
        return "conll", {split: (root / path).read_bytes() for split, path in paths.items()}
    if name.endswith("-semi") and (whole := name.removesuffix("-semi")) in _OTHERS:
        return "conll", _with_unlabelled(files(whole, root)[1])
    if name in _OTHERS:
        format, pattern = _OTHERS[name]
        return format, {
            each: (root / pattern.replace("%", each.replace("valid", "dev"))).read_bytes() for each in _FILES
        }
    lines = splits(name, root / "aste-v2")
    return "aste", {split: "".join(f"{line}\n" for line in each).encode() for split, each in lines.items()}


def _with_unlabelled(conll: dict[str, bytes]) -> dict[str, bytes]:
    """Only 100 sentences of the validation file stay in it. The text of the others is the unlabelled file."""
    sentences = conll["valid"].strip().split(b"\n\n")
    texts = (b" ".join(line.split()[0] for line in each.splitlines()) for each in sentences[100:])
    return conll | {"valid": b"\n\n".join(sentences[:100]), "unlabelled": b"\n".join(texts)}


def splits(name: str, aste: Path) -> dict[str, list[str]]:
    """The lines of each split of a set of sentiment triplets.

    `SET-600` trains on 600 sentences and validates on the set's others, which are many enough to tell recipes apart.
    `all` trains on the four sets together, and is tested on each. `related` trains on MEMD-ABSA too.
    `14lap-semi` trains on 200 sentences, and has the text of the others and of MEMD-ABSA's laptops as unlabelled.
    None sees its test sentences before.
    """

    def lines(split: str, *sets: str) -> list[str]:
        return [line for each in sets for line in (aste / each / _FILES[split]).read_text("utf-8").splitlines()]

    if name in SETS:
        return {split: lines(split, name) for split in _FILES}
    if name == "14lap-semi":
        own = splits("14lap", aste)
        others = _without(own["train"][200:] + _memd(aste, "laptop"), own["valid"] + own["test"])
        return own | {"train": own["train"][:200], "unlabelled": [line.partition("####")[0] for line in others]}
    if name in ("all", "related"):
        train = (_memd(aste, "*") if name == "related" else []) + lines("train", *SETS)
        train = _without(train, lines("valid", *SETS) + lines("test", *SETS))
        valid = _without(lines("valid", "14lap", "15res"), lines("test", *SETS))
        return {"train": train, "valid": valid} | {f"test.{each}": lines("test", each) for each in SETS}
    own = name.removesuffix("-600")
    pool = _without(lines("train", own) + lines("valid", own), lines("test", *SETS))
    return {"train": pool[:600], "valid": pool[600:]}


def _memd(aste: Path, domain: str) -> list[str]:
    """The lines that MEMD-ABSA would have in ASTE-V2, which has no categories and no implicit arguments."""

    def line(sentence: dict) -> str:
        triplets = {
            (*(range(quad[role]["from"], quad[role]["to"]) for role in ("aspect", "opinion")), quad["sentiment"]): None
            for quad in sentence["quadruples"]
        }
        explicit = [([*aspect], [*opinion], label) for aspect, opinion, label in triplets if aspect and opinion]
        return f"{sentence['raw_words']}####{explicit}"

    if not (paths := sorted(aste.with_name("memd").glob(f"{domain}-*.json"))):
        raise FileNotFoundError("MEMD-ABSA is missing; run `scripts/get_data.sh memd`")
    return [line(sentence) for path in paths for sentence in json.loads(path.read_bytes())]


def _without(lines: list[str], others: list[str]) -> list[str]:
    """Each sentence once, unless `others` have it. The sets tokenise differently, so only letters and digits count."""

    def sentence(line: str) -> str:
        return re.sub(r"\W", "", line.partition("####")[0].lower())

    taken = set(map(sentence, others))
    return list({sentence(line): line for line in lines if sentence(line) not in taken}.values())
