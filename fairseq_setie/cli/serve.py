"""`setie serve`: answer requests for extraction over HTTP."""

import argparse
import logging
import os
import re
import signal
import sys

from ..errors import SetieError
from ..serving.limits import Limits
from . import loading, options

logger = logging.getLogger(__name__)

_TOKEN = "SETIE_TOKEN"
"""The environment variable that holds the token. Other users could read a flag."""
_LIMITS = {
    "max_bytes": "answer 413 to a larger request",
    "max_texts": "answer 413 to a request with more texts",
    "queue": "answer 503 while this many requests wait",
    "batch_characters": "the size at which a batch is full",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="0.0.0.0 lets other machines in (default: %(default)s)")
    add("--port", type=_port, default=8000, help="0 takes any free one (default: %(default)s)")
    for name, meaning in _LIMITS.items():
        flag, default = f"--{name.replace('_', '-')}", getattr(Limits, name)
        add(flag, type=options.positive, default=default, metavar="N", help=f"{meaning} (default: {default})")
    loading.add_arguments(parser)
    parser.epilog = (
        f"If the environment variable {_TOKEN} is set, requests need the header `Authorization: Bearer` with it."
    )


def _port(value: str) -> int:
    if not value.isdecimal() or int(value) > 65535:
        raise argparse.ArgumentTypeError(f"expected a whole number from 0 to 65535, not {value!r}")
    return int(value)


def run(args: argparse.Namespace) -> None:
    try:
        from ..serving import access, app, server
    except ModuleNotFoundError as error:
        raise SetieError(
            f"serving needs {error.name}; in a clone, run pip install '.[serve]', "
            "or for the light install, pip install fastapi prometheus-client uvicorn"
        ) from None
    token = _token()
    with server.listen(args.host, args.port) as listener:
        extractor = loading.extractor_for(args)
        if extractor.config.context and not extractor.retriever:
            raise SetieError("this model reads context, so serving it needs an --index to retrieve from")
        loopback = access.is_loopback(listener.getsockname()[0])
        limits = Limits(**{name: getattr(args, name) for name in _LIMITS})
        running = server.server_for(app.create_app(extractor, limits, access.Access(token, loopback)))
        if not loopback and token is None:
            logger.warning("anyone who can reach this port can use the model; set %s to require a token", _TOKEN)
        previous = signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # uvicorn raises it again when it has finished
        try:
            logger.info("serving %s at %s%s", args.model, server.url_of(listener), ", with a token" if token else "")
            running.run([listener])
        finally:
            signal.signal(signal.SIGTERM, previous)


def _token() -> str | None:
    if (token := os.environ.get(_TOKEN)) is None:
        return None
    if not re.fullmatch(r"[!-~]+", token := token.strip()):
        raise SetieError(f"{_TOKEN} must be ASCII without spaces, and not empty; unset it to serve without a token")
    return token
