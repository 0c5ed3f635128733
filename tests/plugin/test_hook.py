"""`fairseq_setie_hook`, in new processes, where only the .pth file can have loaded it."""

import sys

from tiny import run


def test_fairseq_makes_flags_of_its_optional_fields_without_the_plugin():
    code = """
from fairseq import options
args = options.get_generation_parser().parse_args(["--batch-size", "3", "--path", "7"])
print(repr(args.batch_size), repr(args.path), args.max_tokens)
"""
    assert run(sys.executable, "-c", code).stdout.splitlines()[-1] == "3 '7' None"


def test_torch_is_left_as_it_was():
    code = """
import torch
before = getattr(torch.jit, "script", None)
from fairseq.models.model_utils import coalesce
print(getattr(torch.jit, "script", None) is before, coalesce(None, 2))
"""
    assert run(sys.executable, "-c", code).stdout.splitlines()[-1] == "True 2"


def test_starting_python_imports_nothing_else():
    code = "import sys; print(*sorted(name for name in sys.modules if name.startswith(('fairseq', 'torch'))))"
    assert run(sys.executable, "-c", code).stdout.split() == ["fairseq_setie_hook"]
