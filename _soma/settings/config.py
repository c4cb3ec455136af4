"""Every setting, declared once. `.env.example` and the settings page are generated from these declarations."""

import ipaddress
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from _soma.completion import Json
from _soma.endpoint import PROTOCOLS, Endpoint, Route
from _soma.errors import invalid_request
from _soma.lazy import cached_property
from _soma.settings import kinds
from _soma.settings.declare import ConfigError, declared, read, setting, written
from _soma.settings.kinds import boolean, integer, key, one_of, positive, text, url
from _soma.settings.numbered import Fallback, RouteRule, read_groups, written_groups

MIB = 1024 * 1024
MODES = ("repair", "auto", "checks", "observe")
ON_UNREPAIRABLE = ("original", "error")
STREAMS = ("buffered", "live")

_protocol = one_of(*PROTOCOLS)
_reasoning_mode = one_of("default", "off", "on")
_media_mode = one_of("placeholder", "forward", "reject")


@dataclass(frozen=True, kw_only=True)
class Config:
    # fmt: off
    target_url: str = setting(
        "TARGET_URL", url, "",
        "Required. The model server: a base URL, a bare origin or the full endpoint. "
        "`SOMA_TARGET_URL` wins over it, for an environment shared with a client.",
        "http://127.0.0.1:8080/v1")
    target_api_key: str | None = setting("TARGET_API_KEY", key, None, "Replaces the client's credential.")
    target_model: str | None = setting("TARGET_MODEL", text, None, "Replaces the client's model.")
    target_protocol: str = setting(
        "TARGET_PROTOCOL", _protocol, "openai", "`openai` (Chat Completions), `responses`, `anthropic` or `gemini`.")
    target_retries: int = setting(
        "TARGET_RETRIES", integer(0, 100), 1,
        "Resends to the same target after a broken stream, an undeliverable call or a failed connection.")
    target_timeout: float = setting(
        "TARGET_TIMEOUT", positive, 300.0,
        "Seconds of silence that end a call. After the first token, comments and empty deltas count as silence.")
    target_total_timeout: float = setting("TARGET_TOTAL_TIMEOUT", positive, 1200.0, "Seconds for one call.")
    target_allow_bare_done: bool = setting(
        "TARGET_ALLOW_BARE_DONE", boolean, False,
        "Accept `[DONE]` with neither a finish reason nor usage. A cut stream can then pass for a whole one.")
    target_retry_on_unrepairable: bool = setting(
        "TARGET_RETRY_ON_UNREPAIRABLE", boolean, False,
        "Also ask the target again when it wrote plain prose where a call or JSON was due. Such prose may be a decline "
        "that soma missed.")
    target_cooldown_failures: int = setting(
        "TARGET_COOLDOWN_FAILURES", integer(1), 5,
        "Failed requests in a row after which a target goes to the back of the fallback chain.")
    target_cooldown_seconds: float = setting(
        "TARGET_COOLDOWN_SECONDS", positive, 30.0, "How long it stays there, and how long a failing transform rests.")
    enable_reasoning: Json | None = setting(
        "ENABLE_REASONING", kinds.request_members, None,
        'A JSON object merged into requests to targets of the first one\'s protocol, such as '
        '`{"reasoning_effort": "high"}`. It is not translated, so use that protocol\'s own members.')
    target_fallbacks: tuple[Fallback, ...] = ()
    route_rules: tuple[RouteRule, ...] = ()

    escalate_model: str | None = setting(
        "SOMA_ESCALATE_MODEL", text, None,
        "A stronger model. It is asked once, when the target cannot put right a broken call, broken data or a loop.")
    escalate_url: str | None = setting(
        "SOMA_ESCALATE_URL", url, None,
        "Its server. Without a URL: the target's URL, key and protocol. With one: no key, and `openai`.")
    escalate_api_key: str | None = setting("SOMA_ESCALATE_API_KEY", key, None, "Its key.")
    escalate_protocol: str | None = setting("SOMA_ESCALATE_PROTOCOL", _protocol, None, "Its protocol.")

    transform_url: str | None = setting(
        "TRANSFORM_URL", url, None,
        "The model that judges and repairs. Without a URL: the target's URL, credential and protocol, or, with no "
        "model either, the target or fallback that wrote the draft. With a URL: no key, and `openai`.")
    transform_model: str | None = setting("TRANSFORM_MODEL", text, None, "Its model; the target's by default.")
    transform_api_key: str | None = setting("TRANSFORM_API_KEY", key, None, "Its key.")
    transform_protocol: str | None = setting("TRANSFORM_PROTOCOL", _protocol, None, "Its protocol.")
    transform_reasoning_mode: str = setting(
        "TRANSFORM_REASONING_MODE", _reasoning_mode, "default",
        "`off` and `on` send the server's reasoning switch; `default` sends nothing.")
    transform_media_mode: str = setting(
        "TRANSFORM_MEDIA_MODE", _media_mode, "placeholder",
        "Images, audio and files are left out (`placeholder`), sent along (`forward`), or keep the request from the "
        "transform (`reject`).")
    transform_json_mode: bool = setting(
        "TRANSFORM_JSON_MODE", boolean, True,
        "Send each stage's schema as `response_format`. The prompt states it either way.")
    transform_context_max_chars: int = setting(
        "TRANSFORM_CONTEXT_MAX_CHARS", integer(1, 4_000_000), 131072,
        "The most context that a transform is shown; a longer conversation is shortened.")
    transform_field_max_chars: int = setting(
        "TRANSFORM_FIELD_MAX_CHARS", integer(1), 32768,
        "The longest text that is judged or repaired.")
    transform_decision_max_tokens: int = setting(
        "TRANSFORM_DECISION_MAX_TOKENS", integer(256), 1536, "Token limit for a verdict.")
    transform_rewrite_max_tokens: int = setting(
        "TRANSFORM_REWRITE_MAX_TOKENS", integer(256), 16384, "Token limit for a repair.")
    transform_total_timeout: float = setting(
        "TRANSFORM_TOTAL_TIMEOUT", positive, 1200.0, "Seconds for all the transform calls of one request.")
    transform_allow_clarification: bool = setting(
        "TRANSFORM_ALLOW_CLARIFICATION", boolean, False, "A repair may be a question to the user.")
    transform_repair_afresh: bool = setting(
        "TRANSFORM_REPAIR_AFRESH", boolean, False,
        "Hide an attempt at JSON from the first try at repairing it. For a very small model, which copies mistakes.")
    transform_secondary_url: str | None = setting(
        "TRANSFORM_SECONDARY_URL", url, None,
        "A second transform, for when the first fails or its repair is rejected. Without a URL: the first "
        "transform's URL, credential and protocol.")
    transform_secondary_model: str | None = setting(
        "TRANSFORM_SECONDARY_MODEL", text, None, "Its model; the first transform's by default.")
    transform_secondary_api_key: str | None = setting("TRANSFORM_SECONDARY_API_KEY", key, None, "Its key.")
    transform_secondary_protocol: str | None = setting("TRANSFORM_SECONDARY_PROTOCOL", _protocol, None, "Its protocol.")
    transform_secondary_reasoning_mode: str = setting(
        "TRANSFORM_SECONDARY_REASONING_MODE", _reasoning_mode, "default", "Its reasoning mode.")
    transform_secondary_media_mode: str = setting(
        "TRANSFORM_SECONDARY_MEDIA_MODE", _media_mode, "placeholder", "Its media mode.")

    mode: str = setting(
        "SOMA_MODE", one_of(*MODES), "auto",
        "`auto` has a reply judged only where something without a model gives a reason to look. `repair` has every "
        "reply judged, and `checks` none. `observe` relays the bytes live and only reports.")
    classify_tool_turns: bool = setting(
        "SOMA_CLASSIFY_TOOL_TURNS", boolean, True,
        "`false` never judges a draft with valid calls, which in `repair` mode saves a call for each agent step.")
    auto_requires_tool: bool = setting(
        "SOMA_AUTO_REQUIRES_TOOL", boolean, False,
        "Under `tool_choice: auto`, the transform decides whether the request needs a call, and the draft must agree.")
    on_unrepairable: str = setting(
        "SOMA_ON_UNREPAIRABLE", one_of(*ON_UNREPAIRABLE), "original",
        "What the client gets when nothing helped: the `original` draft, or an `error`.")
    recovery_tries: int = setting(
        "SOMA_RECOVERY_TRIES", integer(0, 10), 2,
        "How often the target is asked again, and told what was wrong.")
    max_calls: int = setting("SOMA_MAX_CALLS", integer(1), 24, "The most calls to models that one request may make.")
    checks: tuple[str, ...] = setting(
        "SOMA_CHECKS", kinds.listed, (), "Python files or modules that hold your own checks, separated by commas.")
    allow_overrides: bool = setting(
        "SOMA_ALLOW_OVERRIDES", boolean, True,
        "`false` answers 400 to headers such as `X-Soma-Mode`, which override a setting for one request.")
    stream: str = setting(
        "SOMA_STREAM", one_of(*STREAMS), "buffered",
        "`buffered` sends nothing until the reply is whole and checked. `live` sends text as it comes.")
    deadline_seconds: float = setting(
        "SOMA_DEADLINE_SECONDS", positive, 570.0,
        "Judging and repair stop this long after the request came, or sooner for a client that states its time-out.")
    prompts_dir: Path | None = setting(
        "SOMA_PROMPTS_DIR", kinds.folder, None,
        "Files here replace the prompts of the same name, except the two decline prompts.")
    heartbeat_seconds: float = setting(
        "SOMA_HEARTBEAT_SECONDS", positive, 10.0, "How long a stream's headers wait, and the time between keep-alives.")
    chunk_chars: int = setting("SOMA_CHUNK_CHARS", integer(1), 512, "Characters of text in each streamed event.")
    api_key: str | None = setting(
        "SOMA_API_KEY", key, None,
        "Clients must present it: as a bearer, in `x-api-key`, or in `X-Soma-Key` beside a provider's credential. It "
        "is never forwarded.")
    allowed_origins: tuple[str, ...] = setting(
        "SOMA_ALLOWED_ORIGINS", kinds.origins, (), "Browser origins that get CORS, separated by commas.")
    relay_paths: tuple[str, ...] = setting(
        "SOMA_RELAY_PATHS", kinds.paths, (),
        "More paths that are relayed with a configured key, by any method, such as `files,batches`. One with a leading "
        "slash, such as `/tokenize`, is also relayed outside `/v1`.")
    forward_headers: tuple[str, ...] = setting(
        "SOMA_FORWARD_HEADERS", kinds.header_names, (),
        "More request headers to pass on to the servers of the target and the routes, separated by commas.")
    store_url: str | None = setting(
        "SOMA_STORE_URL", kinds.store_url, None,
        "Where Responses and history are stored: `sqlite:///PATH`, `redis://...` for one Redis or a Cluster, or "
        "`redis+sentinel://HOST:PORT/NAME`. By default, a file in the user's data folder.")
    store_days: float = setting("SOMA_STORE_DAYS", positive, 30.0, "Days for which a stored response is kept.")
    prices: Json | None = setting(
        "SOMA_PRICES", kinds.prices, None,
        'Prices for a million tokens, for `estimated_cost`: `{"my-model": {"input": 0.5, "cached_input": 0.1, '
        '"output": 2}}`.')
    capture: bool = setting(
        "SOMA_CAPTURE", boolean, False, "Keep requests, drafts and replies, for the inspector and `soma export`.")
    history_days: float = setting(
        "SOMA_HISTORY_DAYS", kinds.days, 0.0,
        "Days for which each request's record is kept in the store, for the inspector and `soma export`. With 0, "
        "recent ones are kept in memory.")
    log_format: str = setting("SOMA_LOG_FORMAT", one_of("text", "json"), "text", "`text` or `json`.")
    workers: int = setting("SOMA_WORKERS", integer(1, 256), 1, "Processes that share the port.")
    max_concurrency: int = setting(
        "SOMA_MAX_CONCURRENCY", integer(1), 1024, "Requests in flight in each process; one more gets 503.")
    max_request_bytes: int = setting("SOMA_MAX_REQUEST_BYTES", integer(1), 64 * MIB, "The largest request.")
    max_reply_bytes: int = setting(
        "SOMA_MAX_REPLY_BYTES", integer(1), 128 * MIB, "The largest reply, after decompression.")
    max_buffered_bytes: int = setting(
        "SOMA_MAX_BUFFERED_BYTES", integer(1), 1024 * MIB,
        "Bytes of requests and replies that each process holds at once; more gets 503.")
    client_timeout: float = setting(
        "SOMA_CLIENT_TIMEOUT", positive, 120.0,
        "Seconds after which a client that is idle, or has stopped sending or reading, is disconnected.")
    drain_seconds: float = setting(
        "SOMA_DRAIN_SECONDS", positive, 600.0, "After SIGTERM, how long the requests in flight have to finish.")
    max_json_depth: int = setting("SOMA_MAX_JSON_DEPTH", integer(8, 400), 200, "The deepest JSON.")
    schema_seconds: float = setting(
        "SOMA_SCHEMA_SECONDS", positive, 1.0, "CPU time for checking a draft against the client's schemas.")

    proxy_host: str = setting(
        "PROXY_HOST", text, "127.0.0.1", "The address to listen on. Any but loopback needs `SOMA_API_KEY`.")
    proxy_port: int = setting("PROXY_PORT", integer(1, 65535), 8765, "The port to listen on.")
    # fmt: on

    @classmethod
    def from_env(cls, environ: Mapping[str, str] | None = None) -> Self:
        """Reads `os.environ`, or the mapping given. Raises a `ConfigError` that names every bad setting."""
        environ = os.environ if environ is None else environ
        settings = declared(cls)
        if environ.get("SOMA_TARGET_URL", "").strip():
            settings["target_url"] = replace(settings["target_url"], name="SOMA_TARGET_URL")
        problems: list[str] = []
        values = read(settings, environ, problems)
        fallbacks, rules = read_groups(Fallback, environ, problems), read_groups(RouteRule, environ, problems)
        config = cls(**values, target_fallbacks=tuple(fallbacks.values()), route_rules=tuple(rules.values()))
        unread = settings.keys() - values.keys()
        bad = {attribute for attribute in unread if environ.get(settings[attribute].name, "").strip()}
        urls = {f"TARGET_FALLBACK_{number}_URL": fallback.url for number, fallback in fallbacks.items()}
        urls |= {f"SOMA_ROUTE_{number}_URL": rule.url for number, rule in rules.items()}
        problems += _conflicts(config, environ, settings["target_url"].name, urls, bad)
        problems += [
            f"SOMA_ROUTE_{number}_MODELS is required: the names that this route serves, such as claude-*."
            for number, rule in rules.items()
            if not rule.models
        ]
        if problems:
            raise ConfigError(problems)
        return config

    def validated(self) -> Self:
        """The same settings, held to the rules of `from_env`. For a `Config` that was built by hand."""
        environ = written(declared(type(self)), self)
        environ |= written_groups(Fallback, self.target_fallbacks) | written_groups(RouteRule, self.route_rules)
        return self.from_env(environ)

    @cached_property
    def targets(self) -> tuple[Endpoint, ...]:
        """The target, then its fallbacks."""
        first = Endpoint(self.target_url, self.target_protocol, self.target_model, self.target_api_key, trusted=True)
        return (first, *(_derive(first, f.url, f.model, f.api_key, f.protocol) for f in self.target_fallbacks))

    @cached_property
    def routes(self) -> tuple[Route, ...]:
        """The routes by name, then the one of the target and its fallbacks, which takes any."""
        named = (Route((_routed(self.targets[0], rule),), rule.models) for rule in self.route_rules)
        return (*named, Route(self.targets))

    def route_for(self, model: object) -> Route:
        if len(self.routes) > 1 and not isinstance(model, str | None):  # it may have been meant for a private route
            raise invalid_request("model", "must be a string")
        return next(route for route in self.routes if route.serves(model))

    @cached_property
    def stronger(self) -> Endpoint | None:
        """The model to escalate to, if one is named."""
        if not (self.escalate_model or self.escalate_url):
            return None
        given = self.escalate_url, self.escalate_model, self.escalate_api_key, self.escalate_protocol
        return _derive(self.targets[0], *given)

    @cached_property
    def transforms(self) -> tuple[Endpoint, ...]:
        """The transform, then the secondary one if there is one."""
        first = self._transform("transform_", self.targets[0])
        if self.transform_secondary_url or self.transform_secondary_model:
            return first, self._transform("transform_secondary_", first)
        return (first,)

    def transforms_for(self, author: Endpoint) -> tuple[Endpoint, ...]:
        """The transforms for a draft. One with no URL or model of its own is the target that wrote it."""
        if self.transform_url or self.transform_model or author == self.targets[0]:
            return self.transforms
        first, *others = self.transforms
        if author.url == first.url:  # TRANSFORM_API_KEY and TRANSFORM_PROTOCOL are for that URL alone
            return self._transform("transform_", author), *others
        return replace(author, reasoning_mode=first.reasoning_mode, media_mode=first.media_mode), *others

    def _transform(self, prefix: str, parent: Endpoint) -> Endpoint:
        def value(name: str) -> Any:
            return getattr(self, prefix + name)

        endpoint = _derive(parent, value("url"), value("model"), value("api_key"), value("protocol"))
        return replace(endpoint, reasoning_mode=value("reasoning_mode"), media_mode=value("media_mode"))


@lru_cache(maxsize=16)
def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower().rstrip(".") == "localhost"


def _derive(parent: Endpoint, url: str | None, model: str | None, key: str | None, protocol: str | None) -> Endpoint:
    """An endpoint that inherits what is not given. With a URL of its own, it inherits nobody's key."""
    if url:
        endpoint = Endpoint(url, protocol or "openai", model, key)
        return replace(endpoint, model=endpoint.model_for(parent.model) or None)
    return replace(
        parent, model=model or parent.model, api_key=key or parent.api_key, protocol=protocol or parent.protocol
    )


def _routed(target: Endpoint, rule: RouteRule) -> Endpoint:
    """A route's endpoint. It never gets TARGET_MODEL, nor a client's credential outside the target's origin."""
    endpoint = _derive(replace(target, model=None), rule.url, rule.model, rule.api_key, rule.protocol)
    return replace(endpoint, trusted=endpoint.shares_origin(target))


def _conflicts(
    config: Config, environ: Mapping[str, str], target_name: str, more_urls: Mapping[str, str | None], bad: set[str]
) -> list[str]:
    """The problems between settings. The `bad` attributes could not be parsed, so they conflict with nothing."""

    def given(name: str) -> bool:
        return bool(environ.get(name, "").strip())

    problems = []
    if not given(target_name):
        problems.append("TARGET_URL is required: the model server's URL, such as http://127.0.0.1:8080/v1.")
    if "TRANSFORM_CONFIRM_REWRITES" in environ:
        problems.append("TRANSFORM_CONFIRM_REWRITES must be removed: repairs are always verified.")
    has_limits = bad.isdisjoint(("transform_field_max_chars", "transform_context_max_chars"))
    if has_limits and config.transform_field_max_chars > config.transform_context_max_chars:
        problems.append(
            f"TRANSFORM_FIELD_MAX_CHARS ({config.transform_field_max_chars}) may not exceed "
            f"TRANSFORM_CONTEXT_MAX_CHARS ({config.transform_context_max_chars})."
        )
    if not is_loopback(config.proxy_host) and not given("SOMA_API_KEY"):
        problems.append("PROXY_HOST is not a loopback address, so SOMA_API_KEY must be set.")
    for prefix in ("TRANSFORM_SECONDARY", "SOMA_ESCALATE"):
        if not (given(f"{prefix}_URL") or given(f"{prefix}_MODEL")):
            stray = (name for name in (f"{prefix}_API_KEY", f"{prefix}_PROTOCOL") if given(name))
            problems += [f"{name} needs {prefix}_URL or {prefix}_MODEL." for name in stray]
    urls = {
        target_name: config.target_url,
        "TRANSFORM_URL": config.transform_url,
        "TRANSFORM_SECONDARY_URL": config.transform_secondary_url,
        "SOMA_ESCALATE_URL": config.escalate_url,
        **more_urls,
    }
    hint = " If a client shares this environment, name the model server in SOMA_TARGET_URL."
    for name, value in urls.items():
        if value and "proxy_port" not in bad and _is_own_address(value, config):
            problems.append(f"{name} points at soma itself (PROXY_PORT)." + (hint if name == "TARGET_URL" else ""))
    return problems


def _is_own_address(address: str, config: Config) -> bool:
    parts = urlsplit(address)
    if (parts.port or (443 if parts.scheme == "https" else 80)) != config.proxy_port:
        return False
    host, own = parts.hostname or "", config.proxy_host.lower()
    aliases = {"localhost", "127.0.0.1", "0.0.0.0", "::"}
    return host == own or {host, own} <= aliases or (own in ("0.0.0.0", "::") and is_loopback(host))
