"""The JSON of requests and answers, which OpenAPI describes, and the reading of a request."""

import asyncio
import json
from typing import Any, Literal

from fastapi import HTTPException, Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..io.files import is_unicode
from .limits import Limits

_EXAMPLE = {"texts": ["The soup was cold."]}


class Texts(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", json_schema_extra={"examples": [_EXAMPLE]})  # type: ignore[list-item]

    texts: list[str] = Field(fail_fast=True)
    threshold: float | None = Field(None, ge=0, lt=1, description="Keep the objects whose score is above this.")


class Argument(BaseModel):
    """A participant in an object. An implicit one has neither spans nor text."""

    role: str
    type: str | None = None
    spans: list[tuple[int, int]] = Field([], description="Offsets in code points, with exclusive ends.")
    text: str | None = None


class Object(BaseModel):
    kind: Literal["entity", "relation", "event"]
    label: str
    attributes: dict[str, str] = {}
    score: float
    arguments: list[Argument]


class Record(BaseModel):
    id: str = Field(description="The number of the text in its request, from 1.")
    text: str
    objects: list[Object]
    context: list[dict[str, Any]] = Field([], description="The passages retrieved, for a model that reads context.")


class Records(BaseModel):
    records: list[Record]


class Refusal(BaseModel):
    detail: str = Field(description="The cause.")


async def read_texts(request: Request, limits: Limits) -> Texts:
    """The body of `request`, as JSON whatever its content type. Raises `HTTPException` with the cause."""
    try:
        body = await asyncio.wait_for(_body(request, limits.max_bytes), limits.upload_seconds)
    except TimeoutError:
        cause = f"the body took over {limits.upload_seconds:g} seconds to arrive"
        raise HTTPException(408, cause, {"Connection": "close"}) from None
    try:
        asked = _parsed(body)
    except ValueError as error:
        raise HTTPException(422, str(error)) from None
    if len(asked.texts) > limits.max_texts:
        raise HTTPException(413, f"a request may hold at most {limits.max_texts:,} texts; send several")
    return asked


async def _body(request: Request, max_bytes: int) -> bytearray:
    body, size = bytearray(), int(request.headers.get("content-length", 0))
    if size <= max_bytes:
        async for chunk in request.stream():  # a chunked body states no size
            body += chunk
            if len(body) > max_bytes:
                break
    if max(size, len(body)) > max_bytes:
        raise HTTPException(413, f"a request may hold at most {max_bytes:,} bytes; send several")
    return body


def _parsed(body: bytearray) -> Texts:
    expected = f"send JSON such as {json.dumps(_EXAMPLE)}"
    try:
        fields = json.loads(body)
    except UnicodeDecodeError as error:
        raise ValueError(f"the body is not UTF-8, at byte {error.start}") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the body is not JSON ({error}); {expected}") from None
    if not isinstance(fields, dict):
        raise ValueError(f"the body is no JSON object; {expected}")
    try:
        asked = Texts.model_validate(fields)
    except ValidationError as error:  # its own message would repeat the text
        causes = (f"{'.'.join(map(str, each['loc']))}: {each['msg'].lower()}" for each in error.errors()[:5])
        raise ValueError("; ".join([*causes, expected])) from None
    for index, text in enumerate(asked.texts):
        if not is_unicode(text):
            raise ValueError(f"texts.{index}: it holds a lone surrogate, so it was cut or decoded wrongly")
    return asked
