"""The one way to load from `transformers`, by a name on the hub or a folder. It runs no code and makes up no weight."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

import torch

from ..errors import SetieError


@dataclass(frozen=True)
class Pretrained:
    """A model of `transformers`. Each method raises `SetieError` if what it loads is missing or damaged."""

    name: str
    role: str = "backbone"
    """What error messages call it."""
    way_out: str = "Check the name or the folder, or choose another --backbone"
    """The advice that ends an error message."""

    def config(self) -> Any:
        return self._load("AutoConfig")

    def tokenizer(self) -> Any:
        tokenizer = self._load("AutoTokenizer")
        added = tokenizer.get_added_vocab()
        # Without its files, `transformers` makes a tokenizer of the special tokens, and for a T5 a space.
        if tokenizer.vocab_size <= len(added) + 1 and len(tokenizer.get_vocab().keys() - added) <= 1:
            raise self.refusal("its tokenizer's files are missing")
        return tokenizer

    def model(self, auto_class: str, unused: Collection[str] = ()) -> Any:
        """The model in fp32, from that class of `transformers`. Only the modules in `unused` may lack weights."""
        model, report = self._load(
            auto_class, dtype=torch.float32, output_loading_info=True, ignore_mismatched_sizes=True
        )
        if missing := [name for name in report["missing_keys"] if name.split(".")[0] not in unused]:
            raise self.refusal(f"it has no trained weights for {_some(missing)}")
        if mismatched := [name for name, *_ in report["mismatched_keys"]]:
            raise self.refusal(f"its config.json gives another shape than its weights have for {_some(mismatched)}")
        return model

    def lacks_head(self, model: Any) -> bool:
        """Whether a T5 should have an output layer of its own, and `transformers` put the embedding in its place."""
        if model.lm_head.weight is not model.shared.weight or getattr(model.config, "scale_decoder_outputs", False):
            return False
        return model.config.get_config_dict(self.name)[0].get("tie_word_embeddings") is False

    def refusal(self, cause: str) -> SetieError:
        """The error which says that the model cannot be loaded, and why."""
        return SetieError(f"cannot load the {self.role} {self.name}: {cause}\n{self.way_out}")

    def _load(self, auto_class: str, **options: Any) -> Any:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            # Left unset, `trust_remote_code` is asked for on stdin, where the user's text may be.
            return getattr(transformers, auto_class).from_pretrained(self.name, trust_remote_code=False, **options)
        except Exception as error:  # each library that reads one of the files has its own, and `tokenizers` a bare one
            if "trust_remote_code" in str(error):
                raise self.refusal("it needs code of its own, which is never run") from None
            raise self.refusal(str(error).strip().partition("\n")[0] or type(error).__name__) from None


def _some(names: Iterable[str]) -> str:
    first, *others = sorted(names)
    return f"{first} and {len(others)} more" if others else first
