"""What SOMA_CAPTURE keeps of a request, and its two uses: texts for the inspector, and a case for `soma eval`."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from _soma.completion import Json, calls_of, member, objects, reasoning_of, text_of, without
from _soma.record.entry import NAME_CHARS, Entry
from _soma.record.history.rows import codes_of
from _soma.repair.media import MEDIA_OMITTED, Scrubber
from _soma.task import tool_name
from _soma.wire.strict_json import dumps

MOST_BYTES = 8 * 1024 * 1024

_CREDENTIAL = re.compile(
    r"api.?key|authori[sz]ation|authentication|headers|secret|password|credential|access.?token", re.I
)
_CLIENTS_OWN = ("messages", "function", "response_format", "properties")
"""Members that hold words and schemas, in which a name such as `password` is no credential."""
REAL_KEY = re.compile(r"(?=.{20}|.*[0-9])(?=.*[A-Za-z])[\w.~+/=:%-]{8,}")
"""What a real key looks like. Clients of local servers send words such as `anything`, which any text may hold."""


def content_of(entry: Entry, keys: Iterable[str]) -> bytes:
    """Encodes a request's content, less media and credentials. `delivered` is left out where it is the draft."""
    if entry.request is None and not (entry.said and entry.report.calls):
        return b""
    asked = entry.request or {"messages": []}  # a request that was only relayed is not read unless its reply is whole
    request = _without_credentials({**asked, "messages": list(map(_plain, asked["messages"]))})
    if isinstance(request.get("model"), str):
        request["model"] = request["model"][:NAME_CHARS]
    report = entry.report
    details = report.details | ({entry.error: entry.said} if entry.error and entry.said else {})
    content = {"request": request, "details": details, "draft": _choices(entry.draft)}
    content["calls"] = [{"said": call.said} if call.said else {} for call in report.calls]
    content["tries"] = [
        {"note": one.note, "details": one.findings, **({"text": _said(_kept(one.choice))} if one.choice else {})}
        for one in report.tries
    ]
    if entry.delivered and (delivered := _choices(entry.delivered)) != content["draft"]:
        content["delivered"] = delivered
    return redacted(dumps(content).decode(), keys).encode()


def redacted(text: str, keys: Iterable[str]) -> str:
    for key in filter(REAL_KEY.fullmatch, keys):
        text = text.replace(key, "[redacted]")
    return text


def question_of(request: Json) -> str:
    latest: Json = next((message for message in reversed(request["messages"]) if message.get("role") == "user"), {})
    return text_of(latest.get("content"))


def texts_of(content: Json) -> dict[str, str]:
    replies = {name: content[name] for name in ("draft", "delivered") if content.get(name)}
    transcripts = {name: "\n\n[next choice]\n".join(map(_said, choices)) for name, choices in replies.items()}
    return {"question": question_of(content["request"]), **transcripts}


def in_words(row: Json, content: Json) -> Json:
    """A row with its content put in: the texts, and the words of its findings, its tries and its failed calls."""
    told = {"content": texts_of(content), "details": content["details"], "has_case": bool(case_of(row, content))}
    for name in ("tries", "calls"):
        if words := content.get(name):
            told[name] = [codes | said for codes, said in zip(row[name], words, strict=False)]
    return row | told


def case_of(row: Json, content: Json) -> Json | None:
    """Makes a case for `soma eval`; None if there is no draft, or it has a kind of call that a case cannot hold."""
    if not content.get("draft"):
        return None
    message, finish = content["draft"][0]["message"], content["draft"][0]["finish_reason"]
    if not all(isinstance(member(call, "function", "arguments"), str) for call in calls_of(message)):
        return None
    draft = {**message, "content": None if message.get("content") is None else text_of(message["content"])}
    if finish in ("length", "content_filter"):
        draft["finish_reason"] = finish
    moment = datetime.fromtimestamp(row["time"], UTC).isoformat(timespec="seconds")
    return {
        "id": f"{row['id']}@{row['number']}",  # a client may send one id twice
        "request": without(content["request"], "stream", "stream_options", "n"),
        "draft": draft,
        "note": " ".join(filter(None, [moment, row["model"], row["result"], *codes_of(row)])),
    }


def _choices(completion: Json | None) -> list[Json]:
    return list(map(_kept, objects(member(completion, "choices"))))


def _kept(choice: Json) -> Json:
    return {"message": _plain(choice["message"]), "finish_reason": choice.get("finish_reason")}


def _plain(message: Json) -> Json:
    """Replaces a message's media with a placeholder, so that any model can be sent it."""
    scrubbed = Scrubber("placeholder").message(message)
    plain = without(scrubbed, "audio", "audios", "images", "videos", "content_parts", "server_output")
    if isinstance(parts := plain.get("content"), list):
        omitted = {"type": "text", "text": MEDIA_OMITTED}
        plain["content"] = [omitted if member(part, "soma_media_omitted") else part for part in parts]
    if transcript := text_of(member(message, "audio", "transcript")):
        plain["content"] = plain.get("content") or transcript
    return plain


def _without_credentials(value: Any) -> Any:
    """Drops members that are named like credentials: some servers and hosted tools take a key in the body."""
    if isinstance(value, list):
        return list(map(_without_credentials, value))
    if not isinstance(value, dict):
        return value
    kept = ((name, item) for name, item in value.items() if not _CREDENTIAL.search(name))
    return {name: item if name in _CLIENTS_OWN else _without_credentials(item) for name, item in kept}


def _said(choice: Json) -> str:
    """A choice as one text, with its reasoning, refusal and calls labelled."""
    message = choice["message"]
    asides = {"reasoning": reasoning_of(message), "refusal": text_of(message.get("refusal"))}
    parts = [f"[{label}] {text}" for label, text in asides.items() if text]
    parts.append(text_of(message.get("content")))
    for call in calls_of(message):
        arguments = member(call, "function", "arguments") or member(call, "custom", "input") or ""
        parts.append(f"[call] {tool_name(call) or ''}({arguments})")
    return "\n\n".join(filter(None, parts))
