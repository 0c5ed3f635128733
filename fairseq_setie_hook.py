"""An import hook without which `import fairseq` fails on Python 3.14, and with torch 2.16.

fairseq's commands import it before any plugin, so `fairseq_setie_hook.pth` has Python import this module at start-up.
That is why it stands outside the package, and does nothing until one of two modules of fairseq is imported.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType, NoneType, UnionType


class _WithOptionals(SourceFileLoader):
    """fairseq tells `Optional[int]` by how that prints, which is now `int | None`, and hands argparse the union."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        original = module.interpret_dc_type

        def interpret_dc_type(field_type: object) -> object:
            if isinstance(field_type, UnionType) and NoneType in field_type.__args__:
                return field_type.__args__[0]
            return original(field_type)

        vars(module).update(interpret_dc_type=interpret_dc_type)


class _WithoutTorchScript(SourceFileLoader):
    """The module's functions are decorated with `torch.jit.script`, which torch has dropped. They stay plain Python."""

    def exec_module(self, module: ModuleType) -> None:
        from unittest.mock import patch

        with patch("torch.jit.script", lambda function: function, create=True):
            super().exec_module(module)


_LOADERS = {"fairseq.dataclass.utils": _WithOptionals, "fairseq.models.model_utils": _WithoutTorchScript}


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _LOADERS else None
        if spec and spec.origin:
            spec.loader = _LOADERS[name](name, spec.origin)
        return spec


sys.meta_path.insert(0, _Finder())
