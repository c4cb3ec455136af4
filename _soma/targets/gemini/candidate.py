"""Joins the parts of one Gemini candidate into a chat choice.

A call's signature stays on the call, and a text's on the message. Parts with no chat form (code that the server ran,
images) are kept whole under `extra_content.google.parts`.
"""

from typing import Any

from _soma.completion import Json, member, objects, without
from _soma.targets.base import Assembler, join_text
from _soma.targets.envelope import FINAL_REASONS, arguments_text, finish_reason
from _soma.targets.gemini.arguments import Arguments
from _soma.targets.gemini.metadata import annotations, logprobs

_NOT_MEMBERS = ("index", "content", "finishReason", "logprobsResult", "logprobs", "message", "finish_reason")


class CandidateBuilder:
    def __init__(self, assembler: Assembler, index: int) -> None:
        self.finish = ""
        """The server's own word for why the candidate ended."""
        self._assembler = assembler
        self._index = index
        self._members: Json = {}
        self._texts: dict[str, list[str]] = {"content": [], "reasoning_content": []}
        self._signature = ""
        self._calls: list[Json] = []
        self._arguments: Arguments | None = None
        """The arguments of the last call, while more of them may come."""
        self._opaque: list[Json] = []
        self._is_running_tool = False
        self._tokens: list[Json] = []

    def add(self, candidate: Json) -> None:
        typed = self._assembler.typed
        for part in typed(typed(candidate.get("content"), dict, "`content`").get("parts"), list, "`parts`"):
            self._add_part(typed(part, dict, "a part"))
        for name, value in without(candidate, *_NOT_MEMBERS).items():
            self._add_member(name, value)
        self._tokens += logprobs(candidate.get("logprobsResult"))
        word = typed(candidate.get("finishReason"), str, "`finishReason`")
        if word not in ("", "FINISH_REASON_UNSPECIFIED") and not self._is_final():
            finish_reason(word)
            self.finish = word

    def is_over(self) -> bool:
        """Whether it has a finish that nothing should follow: no call is open, and no server tool is running."""
        is_waiting = self._arguments is not None or self._is_running_tool
        return bool(self.finish) and (self._is_final() or not is_waiting)

    def end(self, is_cut: bool) -> None:
        """Closes a call that is still open at the end of the reply, or raises unless the reply admits to a cut."""
        # A server's tool waits for the client's own calls, if there are any.
        if self._is_running_tool and not (is_cut or self._is_final() or self._calls):
            raise self._assembler.fault("it ended while the server was running a tool")
        if self._arguments is None:
            return
        if not (is_cut or self._is_final()):
            raise self._assembler.fault("it ended in the middle of a function call")
        # Left without its closing brace, so that no client takes half the arguments for all of them.
        self._close_call(arguments_text(self._arguments.value())[:-1])

    def build(self) -> Json:
        text = join_text(self._texts["content"])
        google: Json = {"thought_signature": self._signature, "parts": self._opaque}
        google = {name: value for name, value in google.items() if value}
        optional: Json = {
            "reasoning_content": join_text(self._texts["reasoning_content"]),
            "annotations": annotations(self._members.get("groundingMetadata"), text),
            "extra_content": google and {"google": google},
            "tool_calls": self._calls,
        }
        message: Json = {"role": "assistant", "content": text or (None if self._calls else "")}
        choice = {**self._members, "index": self._index, "finish_reason": finish_reason(self.finish)}
        choice["message"] = message | {name: value for name, value in optional.items() if value}
        if self._tokens:
            choice["logprobs"] = {"content": self._tokens, "refusal": None}
        return choice

    def _is_final(self) -> bool:
        return finish_reason(self.finish) in FINAL_REASONS

    def _add_member(self, name: str, value: Any) -> None:
        held = self._members.get(name)
        if name == "citationMetadata" and isinstance(held, dict):
            for key in ("citationSources", "citations"):
                if type(held.get(key)) is list:
                    held[key] += objects(member(value, key))
        elif value is not None and (value != {} or held is None):
            self._members[name] = value

    def _add_part(self, part: Json) -> None:
        signature = self._assembler.typed(part.get("thoughtSignature"), str, "`thoughtSignature`")
        if part.get("functionCall") is not None:
            self._add_call(self._assembler.typed(part["functionCall"], dict, "`functionCall`"), signature)
        elif part.get("text") is not None or part.keys() <= {"text", "thought", "thoughtSignature"}:
            self._add_text("reasoning_content" if part.get("thought") else "content", part.get("text"))
            self._signature = signature or self._signature
        else:
            self._opaque.append(part)
            self._assembler.steps += 1
            self._is_running_tool = "executableCode" in part or "toolCall" in part
            # The server's own tool loop says STOP at each step; a result after that shows that more is to come.
            if not self._is_final() and ("codeExecutionResult" in part or "toolResponse" in part):
                self.finish = ""

    def _add_text(self, channel: str, given: Any) -> None:
        if text := self._assembler.typed(given, str, "`text`"):
            self._texts[channel].append(text)
            self._is_running_tool &= channel != "content"
            self._assembler.deltas.append((self._index, channel, text))

    def _add_call(self, given: Json, signature: str) -> None:
        typed = self._assembler.typed
        name = typed(given.get("name"), str, "a function call's name")
        if self._arguments is None:
            if not (name or given.get("args") or given.get("partialArgs")):
                return
            self._arguments = Arguments(self._assembler)
            self._calls.append({"id": None, "type": "function", "function": {"name": name, "arguments": ""}})
        elif name:
            raise self._assembler.fault("a function call began before the last had ended")
        call = self._calls[-1]
        call["id"] = call["id"] or given.get("id")
        if signature:
            call["extra_content"] = {"google": {"thought_signature": signature}}
        self._arguments.add(given)
        self._assembler.steps += bool(name or given.get("partialArgs"))
        if written := self._arguments.take_written():
            self._assembler.deltas.append((self._index, f"argument_values.{len(self._calls) - 1}", written))
        if not given.get("willContinue"):
            self._close_call(arguments_text(self._arguments.value()))

    def _close_call(self, arguments: str) -> None:
        self._arguments = None
        self._calls[-1]["function"]["arguments"] = arguments
        self._assembler.deltas.append((self._index, f"arguments.{len(self._calls) - 1}", arguments))
