"""The request with which the target gets another try.

The feedback follows the client's messages, which stay as they were, so a cached prefix holds. A draft that made calls
is answered as a tool would answer it, and any other in a user's turn. What is replayed of the draft is modest, so that
the strictest templates take it: one call, with a plain name and id, and no text beside it.
"""

import hashlib
import re
from dataclasses import replace

from _soma import task
from _soma.completion import SEALED_FIELDS, Ask, Json, call_fault, is_sealed, is_signed, is_text, without
from _soma.conversation.calls import Call
from _soma.conversation.demand import NATIVE_CALL, TEXT_RESPONSE
from _soma.markup.tokens import SPECIAL
from _soma.repair.prompts import Prompts
from _soma.repair.review import Review
from _soma.wire.strict_json import dumps, readable

_TOKEN = re.compile(SPECIAL)
_ID_CHARS = 9


def retry_ask(ask: Ask, review: Review, prompts: Prompts, is_first: bool) -> Ask:
    chat = without(ask.chat, "n")
    awaited = frozenset(finding.found.awaits for finding in review.defects) - {""}
    if review.subject.demand.prefill is not None or (is_first and _is_best_resent(review)):
        return replace(ask, chat=chat)  # nothing can follow a start that the client wrote for the reply
    note = _note(review, prompts)
    feedback = _as_tool_results(review, note) or [_replayed(review), {"role": "user", "content": note}]
    # A server may ignore the wish for one call at a time, so a second try offers no tool but the one that is awaited.
    chat = _offering(chat, task.tool_choice(chat).names or (frozenset() if is_first else awaited))
    one_at_a_time = {"parallel_tool_calls": False} if awaited and is_first else {}
    chat = {**chat, **one_at_a_time, "messages": [*chat["messages"], *feedback]}
    return replace(ask, chat=chat, feedback=(*ask.feedback, *feedback))


def _is_best_resent(review: Review) -> bool:
    """A reply to feedback loses its signatures, so the first try after a signed draft has none."""
    has_nothing_to_correct = not any(finding.check.needs_feedback for finding in review.defects)
    return has_nothing_to_correct or (is_signed(review.subject.reply.message) and not review.is_only_suspected)


def _note(review: Review, prompts: Prompts) -> str:
    subject, findings = review.subject, review.defects
    lines = [prompts.retry, *dict.fromkeys(f"{finding.code}: {finding.detail}" for finding in findings)]
    if about_calling := [one for one in findings if one.kind == "certain" and one.check.is_cured_by_call]:
        is_due = subject.demand.tool_mode == "required" or subject.intent == NATIVE_CALL
        if subject.demand.tool_mode == "none" or subject.intent == TEXT_RESPONSE:
            lines.append(prompts.retry_text_response)
        elif is_due or any(finding.found.invites for finding in about_calling):
            lines.append(prompts.retry_native_call)
    if subject.reply.is_answer and not review.needs_target and subject.demand.schema is not None:
        lines.append(f"The schema: {readable(subject.demand.schema)}")
    return "\n".join(lines)


def _as_tool_results(review: Review, note: str) -> list[Json]:
    """Empty unless the draft made calls that a server would take back."""
    reply = review.subject.reply
    if any(finding.found.sound_chars is not None for finding in review.defects):
        return []
    if not reply.calls or len(reply.function_calls) < len(reply.calls) or not review.subject.conversation.tools:
        return []
    turn = {name: reply.message[name] for name in (*SEALED_FIELDS, "reasoning_content") if reply.message.get(name)}
    if is_sealed(reply.message):  # a seal may cover the whole turn
        calls = [_replayable(call, call.written.get("id")) for call in reply.calls]
        turn["content"] = _TOKEN.sub("", reply.text) or None
    else:
        faulty = next((call for call in reply.calls if call.name == review.defects[0].found.tool), reply.calls[0])
        calls = [_replayable(faulty, hashlib.sha256(dumps(faulty.written)).hexdigest()[:_ID_CHARS])]
    turn = {"role": "assistant", "content": None, **turn, "tool_calls": calls}
    results = [{"role": "tool", "tool_call_id": call["id"], "content": "Not run yet."} for call in calls]
    lines = [note]
    if len(calls) < len(reply.calls):
        made = "; ".join(f"{call.name[:100]} {call.text[:200]}" for call in reply.calls[:10])
        lines.append(f"None of that turn's calls has run. They were: {_TOKEN.sub('', made)}")
    # A small model that reads of a failed call apologises for it, unless the result ends by asking for the call.
    if all(finding.check.is_slip for finding in review.defects):
        is_whole_turn = len(reply.calls) > 1 and review.subject.demand.allows_parallel_calls
        lines.append(f"Make the call{'s' * is_whole_turn} again now, with that corrected.")
    results[-1]["content"] = "\n".join(lines)
    return [] if call_fault(turn) else [turn, *results]


def _replayable(call: Call, call_id: object) -> Json:
    arguments = call.text if isinstance(call.arguments.value, dict) else "{}"
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64]
    return {**call.written, "id": call_id, "function": {"name": name, "arguments": arguments}}


def _replayed(review: Review) -> Json:
    limits = (limit for one in review.defects for limit in (one.check.replayed_chars, one.found.sound_chars))
    limit = min(limit for limit in limits if limit is not None)
    text = _TOKEN.sub("", review.subject.reply.text[:limit])
    return {"role": "assistant", "content": text if is_text(text) else "(no usable reply)"}


def _offering(request: Json, names: frozenset[str]) -> Json:
    """Offers only these tools, if any are named: some servers ignore `tool_choice`, and their model sees them all."""
    declared = task.declared_tools(request)
    if not names or not names <= declared.keys() or task.has_server_tools(request):
        return request
    return {**request, "tools": [tool for name, tool in declared.items() if name in names]}
