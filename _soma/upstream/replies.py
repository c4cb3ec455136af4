"""Turns an HTTP reply into a completion, or into the error that it stands for."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from _soma.completion import Json
from _soma.errors import SomaError, UpstreamError
from _soma.provider_errors import ProviderError, error_in
from _soma.targets.base import Assembler, Reading
from _soma.targets.openai.stream import ChatAssembler
from _soma.transport.client import BrokenReplyError, CutReplyError, Reply, as_broken
from _soma.transport.watch import Watch
from _soma.watch.watcher import Watcher
from _soma.wire import strict_json

_POSTLUDE_SECONDS = 0.5
_USAGE_SECONDS = 2
_ERROR_BYTES = 65536
_DATA_LINE = re.compile(rb"^data: ?(\{.*)", re.MULTILINE)
_HEADER_VALUE = re.compile(r"[ -~]{1,64}")
_AMOUNT = re.compile(r"[0-9]{1,12}(\.[0-9]{1,12})?")
_RETURNED = (
    *("retry-after", "x-should-retry", "x-ratelimit-", "ratelimit", "anthropic-ratelimit-", "anthropic-priority-"),
    *("request-id", "apim-request-id", "anthropic-workspace-id", "openai-processing-ms", "openai-version"),
)


def assemble(
    blocks: Iterable[bytes], assembler: Assembler, watch: Watch | None = None, watcher: Watcher | None = None
) -> Json:
    """Reads a reply to its end, or until the watcher sees a loop, and returns its completion.

    After the first token only progress keeps the call alive. After a finish it waits briefly for the usage, and after
    the end marker for a postlude; a connection that breaks then has lost nothing.
    """
    watch, has_begun, steps, parts = watch or Watch(), False, 0, 0
    try:
        for block in blocks:
            has_moved = assembler.feed(block) or assembler.steps != steps or (has_begun and assembler.parts != parts)
            if watcher:
                if has_moved and watcher.is_live:
                    watch.excuse()
                watcher.take(assembler)
                if watcher.has_looped and not (assembler.finished or assembler.ended):
                    assembler.notes = replace(assembler.notes, was_ended=True, worth_keeping=watcher.worth_keeping)
                    return assembler.cut_short()
            if assembler.ended:
                watch.shorten(_POSTLUDE_SECONDS)
            elif has_moved:
                has_begun, steps, parts = True, assembler.steps, assembler.parts
                watch.expect_progress(_USAGE_SECONDS if assembler.finished else None)
    except BrokenReplyError as error:
        if not (isinstance(error, CutReplyError) and assembler.survives_break()):
            raise assembler.fault(str(error)) from None
    except SomaError as error:
        if not (error.code == "target_timeout" and assembler.survives_stall()):
            raise
    return assembler.finish()


def buffer_sse(response: Any) -> Json:
    """The completion in a `requests` response, or in any object with `iter_lines(decode_unicode=False)`."""
    return assemble(_blocks_of(response), ChatAssembler(Reading()))


def _blocks_of(response: Any) -> Iterator[bytes]:
    # A real response's `iter_lines` is quadratic, and ends an event early at a CRLF that straddles two reads.
    try:
        if hasattr(response, "iter_content"):
            yield from response.iter_content(65536)
        else:
            for line in response.iter_lines(decode_unicode=False):
                yield (line.encode(errors="surrogatepass") if isinstance(line, str) else line) + b"\n"
    except OSError as error:  # which every exception of `requests` is
        raise as_broken(error) from None


def require_success(reply: Reply, secrets: Iterable[str]) -> None:
    """Raises a server's own error in its own words, less any of these secrets."""
    if reply.status < 300:
        return
    if reply.status < 400:
        message = f"The model server answered with a redirect (HTTP {reply.status}); configure its final URL."
        raise SomaError("invalid_target_response", message)
    body = bytearray()
    with suppress(BrokenReplyError, SomaError):
        for block in reply.blocks():
            body += block
            if len(body) > _ERROR_BYTES:
                break
    detail = redacted(error_object(bytes(body)), secrets)
    error = UpstreamError(reply.status, detail, _retry_after(reply.headers))
    error.final |= reply.headers.get("x-should-retry") == "false"
    raise error.as_decline() if reply.headers.get("x-soma-outcome") == "declined" else error  # it may be another soma


def _retry_after(headers: Mapping[str, str]) -> str | None:
    """The pause that a server's headers ask for, as `Retry-After` would say it. Some give only milliseconds."""
    if _HEADER_VALUE.fullmatch(given := headers.get("retry-after", "")):
        return given
    milliseconds = _AMOUNT.fullmatch(headers.get("retry-after-ms", ""))
    return str(math.ceil(float(milliseconds[0]) / 1000)) if milliseconds else None


def returned_headers(reply: Reply) -> dict[str, str]:
    """The server's limits, advice on retries and request id. `X-Request-Id` is soma's, so that id is `Request-Id`."""
    found = {name.title(): value for name, value in reply.headers.items() if name.lower().startswith(_RETURNED)}
    if "x-request-id" in reply.headers:
        found.setdefault("Request-Id", reply.headers["x-request-id"])
    return {name: value for name, value in found.items() if value.isprintable()}


def read_json(reply: Reply) -> Json:
    try:
        body = strict_json.loads(b"".join(reply.blocks()))
    except (BrokenReplyError, ValueError) as error:
        raise SomaError("invalid_target_response", f"The model server's reply is invalid: {error}.") from None
    if isinstance(body, list):  # some servers list their models bare, which SDKs cannot read
        return {"object": "list", "data": body}
    if not isinstance(body, dict):
        raise SomaError("invalid_target_response", "The model server's reply is not a JSON object.")
    return body


def error_object(body: bytes) -> Json:
    """The error in a body, with the wording of any error that it wraps added to its `message`.

    Servers put it under `error`, at the top, in a list of one or in an event, or send plain text.
    """
    event = _DATA_LINE.search(body)
    try:
        value = strict_json.loads(event[1] if event else body)
    except ValueError:
        value = body.decode(errors="replace").strip()
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if not isinstance(value, dict):
        return {"message": str(value)}
    value = error_in(value)
    wording = ProviderError(value).wording or value.get("message") or value.get("error") or value.get("detail") or ""
    return {**value, "message": wording if isinstance(wording, str) else strict_json.readable(wording)}


def redacted(detail: Json, secrets: Iterable[str]) -> Json:
    # A placeholder key such as "none" is removed only as a whole word, so that it does not garble others.
    longest_first = sorted(filter(None, secrets), key=len, reverse=True)
    patterns = [re.escape(key) if len(key) >= 8 else rf"\b{re.escape(key)}\b" for key in longest_first]

    def scrub(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: scrub(item) for key, item in value.items()}
        if isinstance(value, list):
            return [scrub(item) for item in value]
        return re.sub("|".join(patterns), "[redacted]", value) if isinstance(value, str) else value

    return dict(scrub(detail)) if patterns else detail
