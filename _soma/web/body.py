"""Reads a client's body within the limits on size and depth."""

import zlib

from flask import Request

from _soma.completion import Json
from _soma.errors import SomaError, invalid_request
from _soma.settings.config import Config
from _soma.transport.budget import ENVIRON_KEY, FREE_BYTES, RequestMemory
from _soma.wire import strict_json
from _soma.wire.compressed import CODINGS, inflated

_SLICE_BYTES = 16384
_VALUE_BYTES = 64
"""About what one parsed value takes. A body of nothing but small ones grows some twenty times in the parsing."""
_NOT_BEFORE_A_VALUE = bytes(byte for byte in range(256) if byte not in b"{[,")


def read_bytes(request: Request, config: Config) -> bytes:
    limit, memory = config.max_request_bytes, request.environ.get(ENVIRON_KEY)
    if memory and memory.refusal:  # the server stopped reading, so the body is not all there
        raise memory.refusal
    if (request.content_length or 0) > limit or len(data := request.get_data(cache=False)) > limit:
        raise too_large(limit)
    return data


def read_body(request: Request, config: Config) -> Json:
    return read_document(request, config).value


def read_document(request: Request, config: Config) -> strict_json.Document:
    return document_in(read_decoded(request, config), request, config)


def read_decoded(request: Request, config: Config) -> bytes:
    """The body, with any compression undone."""
    data, memory = read_bytes(request, config), _memory_of(request)
    encoding = request.environ.get("HTTP_CONTENT_ENCODING", "identity").strip().lower()
    if encoding != "identity":
        data = _inflate(data, encoding, config.max_request_bytes)
        memory.hold(len(data))
    if memory.refusal:
        raise memory.refusal
    return data


def document_in(data: bytes, request: Request, config: Config) -> strict_json.Document:
    """Parses a request's decoded body, if the byte budget has room for its values."""
    memory = _memory_of(request)
    if len(data) > FREE_BYTES:
        memory.hold(_VALUE_BYTES * len(data.translate(None, _NOT_BEFORE_A_VALUE)))
    if memory.refusal:
        raise memory.refusal
    data = data.removeprefix(b"\xef\xbb\xbf")
    try:
        body = strict_json.loads(data, config.max_json_depth)
    except ValueError as error:
        raise SomaError("invalid_request", f"The request body is not valid JSON: {error}.") from None
    if not isinstance(body, dict):
        raise SomaError("invalid_request", "The request body must be a JSON object.")
    return strict_json.Document(body, data)


def too_large(limit: int) -> SomaError:
    return SomaError("request_too_large", f"The request is over SOMA_MAX_REQUEST_BYTES ({limit}).")


def _memory_of(request: Request) -> RequestMemory:
    return request.environ.get(ENVIRON_KEY) or RequestMemory()


def _inflate(data: bytes, encoding: str, limit: int) -> bytes:
    if encoding not in CODINGS:
        raise invalid_request("Content-Encoding", "must be gzip or deflate, or be left out")
    body = bytearray()
    try:
        # zlib copies the input that it has not taken yet, for every block of output.
        for block in inflated(data[start : start + _SLICE_BYTES] for start in range(0, len(data), _SLICE_BYTES)):
            body += block
            if len(body) > limit:
                raise too_large(limit)
    except (zlib.error, EOFError):
        raise invalid_request("Content-Encoding", f"says {encoding}, but the body is not, or was cut") from None
    return bytes(body)
