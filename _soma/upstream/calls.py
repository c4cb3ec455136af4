"""The single calls of one request. Each call to a model is recorded in the report, whether or not it succeeds."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from _soma import task
from _soma.completion import (
    Ask,
    Generation,
    Json,
    Native,
    Notes,
    is_text,
    objects,
    server_output,
    text_of,
    undeliverable,
)
from _soma.declines.reply import shows_decline
from _soma.endpoint import Endpoint
from _soma.errors import ClientGoneError, SomaError, UpstreamError, invalid_request
from _soma.hosted import may_act, server_acted_in, without_acting_tools
from _soma.provider_errors import Rejected
from _soma.report import Call, Reason, Report
from _soma.targets import TARGETS
from _soma.targets.base import Outbound
from _soma.transport.client import Limits, Outgoing, Reply
from _soma.transport.watch import Watch
from _soma.upstream.caller import Caller
from _soma.upstream.chain import may_fall_back
from _soma.upstream.replies import assemble, read_json, redacted, require_success, returned_headers
from _soma.upstream.shared import Shared
from _soma.watch.watcher import Watcher
from _soma.wire.strict_json import Document

_TARGET_STAGES = ("target", "retry", "escalate")


class Calls:
    """Makes the calls. A watchdog must be watching `watch` meanwhile, or no time limit holds."""

    def __init__(self, shared: Shared, caller: Caller, watch: Watch, report: Report) -> None:
        self._shared = shared
        self._config = shared.config
        self._caller = caller
        self._watch = watch
        self._report = report
        self._rejected: list[tuple[Endpoint, Outbound, UpstreamError]] = []
        self.received = Document({}, b"{}")
        """The client's body, whose bytes are reused for a call that changes none of it."""
        self.watcher = Watcher()
        self.returned_headers: dict[str, str] = {}
        """The headers to pass back from the latest call to a target. A transform's are never passed."""

    def send(self, endpoint: Endpoint, stage: str, ask: Ask, seconds: float) -> Generation:
        """Makes one call for a reply, with no resend."""
        outbound = self._build(endpoint, ask)
        if stage == "retry" and (ask.feedback or _may_have_run_a_tool(ask)):
            outbound = replace(outbound, body=without_acting_tools(outbound.body))
        configured = "openai" if endpoint.is_moved else endpoint.protocol
        if self._config.enable_reasoning and stage in _TARGET_STAGES and configured == self._config.target_protocol:
            body = TARGETS[endpoint.protocol].with_members(outbound.body, self._config.enable_reasoning)
            outbound = replace(outbound, body=body)
        # A reworded or simpler chat request may be the same request in another protocol, and its answer is known.
        for server, sent, rejection in self._rejected:
            if server == endpoint and sent == outbound:
                raise rejection
        with self._recorded(endpoint, stage, ask) as call:
            try:
                return self._generate(endpoint, ask, outbound, call, seconds)
            except UpstreamError as error:
                if stage == "target" or not may_fall_back(error):
                    self._rejected.append((endpoint, outbound, error))
                raise

    @contextmanager
    def observed(self, target: Endpoint, ask: Ask) -> Iterator[Reply]:
        """Sends `ask.chat`, a body in the target's own protocol. Yields the unread reply, whatever its status."""
        bare = self._build(target, Ask({}, ask.headers, Native(target.protocol, {})))  # its URL, headers and model
        request = self._json_request(bare.url, bare.headers, {**ask.chat, **bare.body})
        with self._recorded(target, "target", ask), self._open(target, "target", request, self._limits()) as reply:
            yield reply

    @contextmanager
    def relayed(self, target: Endpoint, request: Outgoing) -> Iterator[Reply]:
        """Sends a request that asks for no completion. Yields the unread reply, whatever its status."""
        request = replace(
            request, headers=self._headers(target, Ask({}, self._caller.provider_headers)) | request.headers
        )
        with self._open(target, "target", request, replace(self._limits(), is_buffered=False)) as reply:
            yield reply

    def fetch(
        self, path: str, ask: Ask, body: Json | None = None, target: Endpoint | None = None, query: str = ""
    ) -> Json:
        """Gets the JSON at another path of a target, such as `/models`. The default is the first target."""
        target = target or self._config.targets[0]
        request = self._json_request(target.url_for(path, query), self._headers(target, ask), body)
        with self._open(target, "target", request, self._limits()) as reply:
            require_success(reply, self.secrets(target))
            return read_json(reply)

    def secrets(self, endpoint: Endpoint) -> list[str]:
        """The keys that a call to this endpoint carries."""
        credential = endpoint.credential(self._caller.credential)
        return [credential.key, *endpoint.keys] if credential else endpoint.keys

    def _generate(self, endpoint: Endpoint, ask: Ask, outbound: Outbound, call: Call, seconds: float) -> Generation:
        assembler = TARGETS[endpoint.protocol].assembler(ask, self._shared.reading)
        request = self._json_request(outbound.url, outbound.headers, outbound.body)
        is_retry = call.stage != "target"
        watcher = self.watcher if self.watcher.begin(ask, endpoint.protocol, is_retry) else None
        try:
            with self._open(endpoint, call.stage, request, self._limits(seconds)) as reply:
                require_success(reply, self.secrets(endpoint))
                completion = assemble(reply.blocks(assembler), assembler, self._watch, watcher)
        except SomaError as error:
            partial = assembler.partial()
            assembler.discard()
            call.note(partial)
            error.said = redacted({"said": error.said}, self.secrets(endpoint))["said"]
            if (
                error.server_acted
                or server_acted_in(partial)
                or (_may_have_run_unseen(ask, error) and may_act(outbound.body))
            ):
                error.server_acted = True
                self._report.explain(Reason.SERVER_ACTED)
            may_recover = call.stage in _TARGET_STAGES and not (error.declined or error.server_acted)
            rejected = error.rejected if may_recover else None
            quoted = _as_draft(partial, rejected) if rejected else {}
            if shows_decline(ask.chat, partial) or shows_decline(ask.chat, quoted):
                raise error.as_decline() from None
            if rejected is None:
                raise
            call.status = error.code
            # JSON is quoted whole, so it can be mended or repaired. A call cannot, so only a new draft lifts its error.
            is_whole = rejected.kind == "json" and is_text(rejected.text) and task.wants_json(ask.chat)
            return Generation(quoted, endpoint, ask, Notes(failure=None if is_whole else error))
        call.note(completion)
        if call.stage == "target" and (fault := undeliverable(completion)):
            call.status = fault.code
            if server_acted_in(completion):
                self._report.explain(Reason.SERVER_ACTED)
        elif assembler.notes.was_ended:
            call.status = "cancelled"
        return Generation(completion, endpoint, ask, assembler.notes)

    def _json_request(self, url: str, headers: dict[str, str], body: Json | None) -> Outgoing:
        if body is None:
            return Outgoing("GET", url, headers)
        return Outgoing("POST", url, {"content-type": "application/json", **headers}, self.received.dumps(body))

    def _limits(self, seconds: float | None = None) -> Limits:
        config = self._config
        return Limits(config.target_timeout, seconds or config.target_total_timeout, config.max_reply_bytes)

    def _headers(self, endpoint: Endpoint, ask: Ask) -> dict[str, str]:
        return TARGETS[endpoint.protocol].headers(ask, endpoint, endpoint.credential(self._caller.credential))

    def _build(self, endpoint: Endpoint, ask: Ask) -> Outbound:
        if (native := ask.native) and native.protocol != endpoint.protocol:
            if native.refusal:
                raise native.refusal
            if native.untranslatable:
                raise invalid_request(native.untranslatable[0], f"cannot be sent to a `{endpoint.protocol}` target")
        return TARGETS[endpoint.protocol].build(ask, endpoint, endpoint.credential(self._caller.credential))

    @contextmanager
    def _recorded(self, endpoint: Endpoint, stage: str, ask: Ask) -> Iterator[Call]:
        if len(self._report.calls) >= self._config.max_calls:
            self._report.explain(Reason.CALL_LIMIT)
            raise SomaError("call_limit", f"The request has made SOMA_MAX_CALLS ({self._config.max_calls}) calls.")
        call = Call(stage, endpoint.name_for(ask.chat.get("model")), started=self._watch.elapsed(), endpoint=endpoint)
        self._report.calls.append(call)
        try:
            yield call
        except SomaError as error:
            call.status, call.said = error.code, error.wording
            raise
        except ClientGoneError:
            call.status = "cancelled"
            raise
        finally:
            call.seconds = self._watch.elapsed() - call.started
            self._shared.prices.add_estimate(call, endpoint.url)

    @contextmanager
    def _open(self, endpoint: Endpoint, stage: str, request: Outgoing, limits: Limits) -> Iterator[Reply]:
        caller, is_clients = self._caller, stage in _TARGET_STAGES
        headers = request.headers
        if caller.forwarded_headers and any(route.target.shares_origin(endpoint) for route in self._config.routes):
            headers = headers | caller.forwarded_headers
        headers = {**headers, **caller.hop_headers, "X-Soma-Stage": stage}
        request = Outgoing(request.method, request.url, headers, request.body)
        if is_clients:
            self.returned_headers = {}
        with self._shared.client.open(request, self._watch, limits) as reply:
            if is_clients:
                self.returned_headers = returned_headers(reply)
            if 300 <= reply.status < 400:
                require_success(reply, ())  # never relayed: a client would follow a redirect, and take its key along
            yield reply


def _may_have_run_a_tool(ask: Ask) -> bool:
    """Whether the server may have run a tool of its own in an earlier turn."""
    return ask.marks.has_hidden or any(one.get("server_output") or server_output(one) for one in ask.chat["messages"])


def _may_have_run_unseen(ask: Ask, error: SomaError) -> bool:
    """Whether an unstreamed reply was lost, so that nothing shows what the server did."""
    is_lost = error.unanswered or error.code in ("target_timeout", "invalid_target_response")
    is_lost |= isinstance(error, UpstreamError) and error.status in (504, 524)  # a gateway's time-out
    return is_lost and not ask.chat.get("stream")


def _as_draft(partial: Json, rejected: Rejected) -> Json:
    """Makes a completion of what a model wrote and its server failed to parse. Gemini's is in `finishMessage`."""
    choice: Json = next(iter(objects(partial.get("choices"))), {"message": {}})
    streamed = text_of(choice["message"].get("content"))
    if rejected.kind == "json":
        text, ending = rejected.text or streamed, {"finish_reason": "stop"}
    else:
        texts = streamed, rejected.text or text_of(choice.get("finishMessage"))
        text = "\n".join(filter(None, texts))
        ending = {"finish_reason": "tool_calls", "native_finish_reason": "unparsed_call"}
    return {**partial, "choices": [{"index": 0, "message": {"role": "assistant", "content": text}, **ending}]}
