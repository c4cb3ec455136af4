"""`GET /metrics` and `GET /inspect`. The app's guard stands before both, and no other origin may read either.

A browser cannot put a key on a navigation, so without one `/inspect` answers 401 with the page, which holds no data. It
asks for the key and sends it in `X-Soma-Key`: the browser holds no cookie or login that it would send unasked.
"""

import base64
import hashlib
import os
import time
from collections.abc import Collection
from functools import cache
from importlib import resources

from flask import Blueprint, Response, g, request
from prometheus_client import CONTENT_TYPE_LATEST

from _soma import __version__
from _soma.checks.catalogue import MENDS, meanings
from _soma.completion import Json, without
from _soma.errors import SomaError, invalid_request
from _soma.record.history.content import case_of, in_words, texts_of
from _soma.record.history.filters import Filter
from _soma.record.history.reader import NEWEST
from _soma.record.history.rows import FELL_BACK, RESULTS
from _soma.record.history.totals import PERIODS, Window
from _soma.record.history.writer import keep_seconds
from _soma.report import Reason
from _soma.store.base import StoreError
from _soma.web.exchange import Exchange
from _soma.web.gateway import Gateway
from _soma.wire.strict_json import dumps

_ROWS, _MOST_ROWS = 200, 1000
_PREVIEW_CHARS = 6000
_FLUSH_SECONDS = 0.5
_OF_A_TURN = ("number", "turn", "result", "tools")
_SCRIPTS = (
    "format.js",
    "diff.js",
    "address.js",
    "figures.js",
    "tries.js",
    "turns.js",
    "detail.js",
    "list.js",
    "main.js",
)
_PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer"}

routes = Blueprint("insight", __name__)


@routes.get("/metrics")
def metrics() -> Response:
    gateway: Gateway = g.exchange.gateway
    return Response(gateway.recorder.metrics.exposition(), content_type=CONTENT_TYPE_LATEST, headers=_PRIVATE)


@routes.get("/inspect")
def page(status: int = 200) -> Response:
    html, policy = _page()
    headers = {**_PRIVATE, "Content-Security-Policy": policy}
    return Response(html, status, headers, content_type="text/html; charset=utf-8")


@routes.get("/inspect/data")
def data() -> Response:
    """The figures of a period, and a page of its requests."""
    gateway: Gateway = g.exchange.gateway
    config, query = gateway.config, request.args
    seconds = min(PERIODS[_choices("period", PERIODS, "day")[0]], keep_seconds(config))
    window = Window.last(seconds, time.time())
    results = _choices("result", (*RESULTS, FELL_BACK))
    wanted = Filter(query.get("model"), query.get("finding"), results, query.get("search", ""))
    source, _, after = query.get("after", "").partition(":")
    continues = source == _source(gateway) and _is_number(after)
    limit, before = min(_number("limit", _ROWS), _MOST_ROWS), _number("before", NEWEST)
    gateway.recorder.history.flush(_FLUSH_SECONDS)
    rows = list(gateway.history.rows(wanted, window.starts[0], limit + 1, int(after) if continues else 0, before))
    has_previews = config.capture and "brief" not in query
    listed = [_with_preview(gateway, row) if has_previews else row for row in rows[:limit]]
    totals = gateway.history.figures(window, wanted, has_prices=bool(config.prices))
    models = totals.pop("models")
    return _json(
        {
            **_about(gateway),
            "started": window.starts[0],
            "totals": totals,
            "results": totals["results"],
            "models": models,
            "cursor": f"{_source(gateway)}:{rows[0]['number'] if rows else after if continues else 0}",
            "continues": continues,
            "requests": [without(row, "links") for row in listed],
            "more": len(rows) > limit,
        }
    )


@routes.get("/inspect/requests/<int:number>")
def detail(number: int) -> Response:
    gateway: Gateway = g.exchange.gateway
    row, content = _record(number)
    turns = [{name: turn[name] for name in _OF_A_TURN} for turn in gateway.history.conversation(row)]
    return _json(without(in_words(row, content) if content else row, "links") | {"conversation": turns})


@routes.get("/inspect/requests/<int:number>/case")
def case(number: int) -> Response:
    made = case_of(*_record(number))
    if made is None:
        raise SomaError("not_found", "This request makes no case: that needs SOMA_CAPTURE, and a draft.")
    return Response(dumps(made) + b"\n", content_type="application/jsonl", headers=_PRIVATE)


@routes.errorhandler(SomaError)
def refuse(error: SomaError) -> Response:
    if error.code == "unauthorized" and request.endpoint == "insight.page":
        return page(401)
    if isinstance(error, StoreError):
        error = SomaError(error.code, f"The history (SOMA_STORE_URL) cannot be read: {error.cause}.", status=503)
    exchange: Exchange = g.exchange
    return exchange.fail(error)


def _about(gateway: Gateway) -> Json:
    config, metrics = gateway.config, gateway.recorder.metrics
    return {
        "version": __version__,
        "mode": config.mode,
        "worker": metrics.counts.row() + 1,
        "workers": config.workers,
        "capture": config.capture,
        "history_days": config.history_days,
        "has_key": bool(config.api_key),
        "has_prices": bool(config.prices),
        "lost": metrics.lost(),
        "periods": PERIODS,
        "keep_seconds": keep_seconds(config),
        "meanings": {
            "findings": meanings(gateway.core.policy.own_checks),
            "mends": {mend.name: mend.meaning for mend in MENDS},
            "reasons": {reason.value: reason.meaning for reason in Reason},
        },
    }


def _source(gateway: Gateway) -> str:
    """Names the history that is being read, since a cursor from one means nothing in another."""
    return "store" if gateway.config.history_days else f"{gateway.via[-8:]}-{os.getpid()}"


def _with_preview(gateway: Gateway, row: Json) -> Json:
    _, content = gateway.history.record(row["number"]) or (row, {})
    if not content:
        return row
    return row | {"content": {name: text[:_PREVIEW_CHARS] for name, text in texts_of(content).items()}}


def _record(number: int) -> tuple[Json, Json]:
    gateway: Gateway = g.exchange.gateway
    record = gateway.history.record(min(number, NEWEST))
    if record is None:
        raise SomaError("not_found", "This request is not in the history: it has expired, or made way for newer ones.")
    return record


def _choices(name: str, known: Collection[str], default: str = "") -> tuple[str, ...]:
    given = tuple(dict.fromkeys(filter(None, (request.args.get(name) or default).split(","))))
    if not set(given) <= set(known) or (default and not given):
        raise invalid_request(name, f"must be among {', '.join(known)}")
    return given


def _number(name: str, default: int) -> int:
    if not _is_number(given := request.args.get(name, str(default))):
        raise invalid_request(name, "must be a whole number")
    return int(given)


def _is_number(text: str) -> bool:
    return text.isdecimal() and len(text) <= len(str(NEWEST))


def _json(value: Json) -> Response:
    return Response(dumps(value), content_type="application/json", headers=_PRIVATE)


@cache
def _page() -> tuple[str, str]:
    """The page, and a policy that allows its own style and script and nothing else."""
    style, script = _asset("style.css"), "".join(map(_asset, _SCRIPTS))
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    )
    return _asset("index.html").replace("{{style}}", style).replace("{{script}}", script), policy


def _asset(name: str) -> str:
    return resources.files("_soma.web").joinpath("page", name).read_text("utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
