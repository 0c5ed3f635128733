"""Making a table of options the arguments of a function, for calls, `help()` and type checkers alike."""

import inspect
import textwrap
from collections.abc import Callable
from dataclasses import MISSING
from difflib import get_close_matches
from functools import wraps

from .option import Declared, declared


def taking[**P, T, R](table: Callable[P, T]) -> Callable[[Callable[[T], R]], Callable[P, R]]:
    """Decorates a function of one `table`, so that it takes the options themselves.

    They are listed in place of `{options}` in its docstring.
    """

    def decorate(function: Callable[[T], R]) -> Callable[P, R]:
        options = list(declared(table))
        signature = inspect.signature(function).replace(parameters=[*map(_parameter, options)])

        @wraps(function)
        def wrapper(*arguments: P.args, **keywords: P.kwargs) -> R:
            for name in keywords.keys() - signature.parameters.keys():
                raise TypeError(f"{function.__name__}() has no keyword {name!r}; {_hint(name, signature)}")
            return function(table(*arguments, **keywords))

        wrapper.__signature__ = signature  # type: ignore[attr-defined]
        wrapper.__doc__ = (inspect.getdoc(function) or "").replace("    {options}", "\n".join(map(_entry, options)))
        return wrapper

    return decorate


def _hint(name: str, signature: inspect.Signature) -> str:
    if alike := get_close_matches(name, signature.parameters, n=1):
        return f"is {alike[0]!r} meant?"
    flags = "fairseq_flags" in signature.parameters
    return "help() lists them" + flags * f", and a flag of fairseq goes in fairseq_flags='--{name.replace('_', '-')} …'"


def _parameter(each: Declared) -> inspect.Parameter:
    kind = inspect.Parameter.KEYWORD_ONLY if each.keyword_only else inspect.Parameter.POSITIONAL_OR_KEYWORD
    return inspect.Parameter(
        each.name, kind, default=inspect.Parameter.empty if each.default is MISSING else each.default
    )


def _entry(each: Declared) -> str:
    choices = each.option.choices
    listed = f" One of {', '.join(choices())}." if choices and not each.option.metavar else ""
    text = f"{each.name}: {each.help[0].upper()}{each.help[1:]}.{listed}"
    return textwrap.fill(text, 112, initial_indent=" " * 4, subsequent_indent=" " * 8, break_on_hyphens=False)
