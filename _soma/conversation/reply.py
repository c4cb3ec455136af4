"""One choice of a reply: its prose, blocks, calls and reasoning."""

import re

from _soma import task
from _soma.completion import Json, calls_of, is_text, reasoning_of, server_output, text_of
from _soma.conversation.blocks import SHELLS, Block, blocks_in
from _soma.conversation.calls import Call, Parsed
from _soma.conversation.view import Conversation
from _soma.language.english import names
from _soma.language.text import gaps, words_of_name
from _soma.lazy import cached_property
from _soma.wire.strict_json import is_json

_OTHER_OUTPUT = ("audio", "images", "content_parts", "function_call")
_VERBS = names.READS | names.ACTS | names.GENERAL
_QUOTATION = re.compile(r"^>[^\n]*+|(?<=\S\n\n)(?:(?: {4}|\t)[^\n]*+\n?)++", re.MULTILINE)


class Reply:
    def __init__(self, choice: Json, conversation: Conversation) -> None:
        self.choice = choice
        self.message: Json = choice["message"]
        self.text = text_of(self.message.get("content"))
        self.calls = [Call(call) for call in calls_of(self.message)]
        self.is_paused = task.is_paused(choice)
        self.ends_turn = task.is_answer(choice)
        """Whether it has no native call and was not paused, so that any format that was asked for is due."""
        self.is_answer = self.ends_turn and is_text(self.text)
        self._conversation = conversation

    @property
    def reasoning(self) -> str:
        return reasoning_of(self.message)

    @property
    def server_output(self) -> list[Json]:
        return server_output(self.message)

    @property
    def is_empty(self) -> bool:
        return not (is_text(self.text) or self.calls or any(map(self.message.get, _OTHER_OUTPUT)) or self.server_output)

    @property
    def function_calls(self) -> list[Call]:
        return [call for call in self.calls if call.is_function]

    @cached_property
    def continues_prefill(self) -> bool:
        """Whether the text makes one JSON value with the start that the client wrote for it."""
        start = self._conversation.demand.prefill or ""
        return bool(start.strip()) and is_json(start + self.text)

    @cached_property
    def json(self) -> Parsed:
        """The text's value, with any start that the client wrote for it."""
        return Parsed.of(f"{self._conversation.demand.prefill}{self.text}" if self.continues_prefill else self.text)

    @cached_property
    def blocks(self) -> list[Block]:
        """The blocks of its text. A JSON value has none, whatever its strings hold."""
        blocks = blocks_in(self.text, self._conversation.syntax)
        return blocks if blocks and self.json.fault else []

    @cached_property
    def has_action_block(self) -> bool:
        """Whether its text has an action. Where JSON was asked for, most fences and tags only wrap that."""
        wants_json = self._conversation.demand.wants_json
        return any(block.is_action and (not wants_json or self._is_no_wrapper(block)) for block in self.blocks)

    @property
    def makes_call(self) -> bool:
        """Whether the turn goes on: it has a native call, or an action that the client reads from its text."""
        return bool(self.calls) or self.has_action_block

    @property
    def calls_only_read(self) -> bool:
        """Whether none of its native calls changes anything."""
        return all(self._conversation.tool(call.name).only_reads(call) for call in self.calls)

    @cached_property
    def between_blocks(self) -> list[tuple[int, int]]:
        """Where the text is outside every block."""
        return gaps(((block.start, block.end) for block in self.blocks), len(self.text))

    @cached_property
    def prose(self) -> str:
        """What a closing answer says in its own words: no blocks and no quotations. A JSON value says nothing."""
        if not self.is_answer or self.has_action_block or not self.json.fault:
            return ""
        return _QUOTATION.sub("\n", "\n".join(self.text[start:end] for start, end in self.between_blocks))

    def _is_no_wrapper(self, block: Block) -> bool:
        """Whether a block is an edit, a command as the instructions show one, or an element that is named by a verb."""
        if block.kind != "element":
            return block.label == "diff" or (block.label in SHELLS and self._conversation.mentions(f"```{block.label}"))
        is_in_string = '"' in self.text[max(block.start - 200, 0) : block.start].rpartition("\n")[2]
        return not is_in_string and not _VERBS.isdisjoint(words_of_name(block.label))
