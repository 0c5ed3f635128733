"""The server's routes."""

import asyncio
import logging
import traceback
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import ClientDisconnect

from .. import __version__
from ..errors import SetieError
from ..extractor import Extractor
from ..records import Record
from . import bodies, page
from .access import Access
from .batcher import Batcher
from .limits import Limits
from .metrics import Metrics

logger = logging.getLogger(__name__)

_CLIENT_LEFT = 499
"""The status that nginx made usual for it. Only the metrics see it."""


def create_app(extractor: Extractor, limits: Limits, access: Access) -> FastAPI:
    """The ASGI application that serves `extractor`."""
    metrics = Metrics()
    batcher = Batcher(extractor, limits, metrics)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        work = asyncio.create_task(batcher.run())
        yield
        work.cancel()

    async def records_for(request: Request) -> list[Record]:
        try:
            access.check(request)
            asked = await bodies.read_texts(request, limits)
            records = await _extracted(asked, request, batcher, metrics)
        except Exception as error:
            refusal = _refusal(error)
            metrics.requests.labels(refusal.status_code).inc()
            raise refusal from None
        metrics.requests.labels(200).inc()
        return records

    # FastAPI's own pages load scripts from other sites.
    app = FastAPI(title="setie", version=__version__, lifespan=lifespan, docs_url=None, redoc_url=None)
    with_token = [Depends(HTTPBearer(auto_error=False))] if access.token else []  # tells OpenAPI, and checks nothing

    @app.post("/extract", dependencies=with_token, **_described(limits))
    async def extract(request: Request) -> Response:
        """Find the objects in each text. The answer has a record for each, in order."""
        return JSONResponse({"records": [record.to_dict() for record in await records_for(request)]})

    @app.get("/schema", dependencies=with_token)
    async def schema(request: Request) -> dict[str, Any]:
        """The model's labels, with their roles."""
        access.check(request)
        return extractor.config.schema.to_dict()

    @app.get("/metrics", dependencies=with_token, response_class=Response)
    async def prometheus_metrics(request: Request) -> Response:
        """Counts and times, in Prometheus's text format."""
        access.check(request)
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers once the model is loaded."""
        return {"status": "ok"}

    @app.get("/", include_in_schema=False)
    async def form() -> Response:
        return HTMLResponse(page.form(needs_token=access.token is not None))

    @app.post("/draw", include_in_schema=False)
    async def draw(request: Request) -> Response:
        return HTMLResponse(await asyncio.to_thread(page.drawn, await records_for(request), extractor.config.schema))

    return app


async def _extracted(asked: bodies.Texts, request: Request, batcher: Batcher, metrics: Metrics) -> list[Record]:
    """Queue the texts and wait for their records. If the client leaves, the rest of its work is dropped."""
    answer = batcher.submit([Record(str(number), text) for number, text in enumerate(asked.texts, 1)], asked.threshold)
    leaving: asyncio.Future[Any] = asyncio.ensure_future(
        request.receive()
    )  # after the body, the only message is a disconnection
    with metrics.seconds.time():
        await asyncio.wait([answer, leaving], return_when=asyncio.FIRST_COMPLETED)
    leaving.cancel()
    if answer.cancel():
        raise ClientDisconnect
    if error := answer.exception():
        raise _refusal(error)
    return answer.result()


def _refusal(error: BaseException) -> HTTPException:
    match error:
        case HTTPException():
            return error
        case SetieError():
            return HTTPException(422, str(error))
        case asyncio.QueueFull():
            return HTTPException(503, "the queue is full; try again shortly", {"Retry-After": "1"})
        case ClientDisconnect():
            return HTTPException(_CLIENT_LEFT, "the client left")
    name = type(error).__name__  # the message may quote the text
    logger.error("a request failed with %s, at\n%s", name, "".join(traceback.format_tb(error.__traceback__)))
    return HTTPException(500, f"extraction failed with {name}; the server's log tells where")


def _described(limits: Limits) -> dict[str, Any]:
    """What OpenAPI says of /extract."""
    refusals = {
        401: "The token is missing or wrong.",
        413: f"The request has over {limits.max_bytes:,} bytes or {limits.max_texts:,} texts.",
        422: "The request is malformed.",
        503: "The queue is full.",
    }
    body = {"required": True, "content": {"application/json": {"schema": bodies.Texts.model_json_schema()}}}
    return {
        "openapi_extra": {"requestBody": body},
        "response_model": bodies.Records,
        "responses": {status: {"model": bodies.Refusal, "description": cause} for status, cause in refusals.items()},
    }
