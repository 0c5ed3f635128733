"""Listening, and running the application until a signal."""

import socket

import uvicorn
from fastapi import FastAPI

from ..errors import SetieError


def listen(host: str, port: int) -> socket.socket:
    """A listening socket. Port 0 stands for any free one."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server(socket.getaddrinfo(host, port, family)[0][4], family=family)
    except (OSError, UnicodeError) as error:
        raise SetieError(f"cannot listen on {host!r}, port {port}: {error}; give another --host or --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer's body waits 40 ms for an ACK
    return listener


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def server_for(app: FastAPI) -> uvicorn.Server:
    """On SIGTERM or SIGINT it stops listening, and answers the requests that it has.

    It keeps no access log, since a client may put text in a URL.
    """
    return uvicorn.Server(uvicorn.Config(app, log_config=None, log_level="warning", access_log=False, lifespan="on"))
