"""Who may use the server."""

import ipaddress
import secrets
from dataclasses import dataclass, field

from fastapi import HTTPException, Request


@dataclass(frozen=True)
class Access:
    token: str | None = field(default=None, repr=False)
    loopback: bool = True
    """Whether the server listens to this machine only."""

    def check(self, request: Request) -> None:
        """Raise `HTTPException` unless `request` has the token.

        If none is needed, still refuse what another site's page can make a browser send: a request from that site, or
        one to that site's own name, pointed at this machine.
        """
        if self.token is not None:
            scheme, _, given = request.headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not secrets.compare_digest(given.strip().encode(), self.token.encode()):
                cause = "this server needs its token, in the header `Authorization: Bearer TOKEN`"
                raise HTTPException(401, cause, {"WWW-Authenticate": "Bearer"})
        elif request.method == "POST" and request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            raise HTTPException(403, "this server does not answer the pages of other sites")
        elif self.loopback and not is_loopback(request.url.hostname or ""):
            raise HTTPException(403, "without a token, the Host header must be localhost or a loopback address")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
