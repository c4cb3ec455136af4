"""Offers a Responses client's tools to a target as plain functions, and gives each call its own item type back.

A custom tool becomes a function of one string, `input`. A tool in a namespace is named `namespace__tool`. A tool
search that the client runs itself is a function named `tool_search`. Any other tool is of use only to a Responses
target, and the chat form has just its type, so that the checks know of it.
"""

from typing import NamedTuple

from _soma.completion import Json, member
from _soma.doors.chat_messages import function_call
from _soma.errors import SomaError
from _soma.task import read_only_hint
from _soma.wire import strict_json
from _soma.wire.fields import Fields, present
from _soma.wire.items import function_name

NEEDS_RESPONSES = "which needs a target whose protocol is `responses`"
CALL_TYPES = {"function": "function_call", "custom": "custom_tool_call", "tool_search": "tool_search_call"}

_KINDS = {item_type: kind for kind, item_type in CALL_TYPES.items()}
_FREE_TEXT = {
    "type": "object",
    "properties": {"input": {"type": "string", "description": "The tool's whole input, as plain text."}},
    "required": ["input"],
    "additionalProperties": False,
}


class _Identity(NamedTuple):
    """A tool as its client knows it."""

    kind: str
    name: str
    namespace: str | None = None

    @classmethod
    def of(cls, kind: str, owner: Fields, namespace: str | None) -> "_Identity":
        return cls(kind, kind if kind == "tool_search" else owner.need("name", str), namespace or None)

    @property
    def function_name(self) -> str:
        return function_name(self.name, self.namespace)


class Toolbox:
    def __init__(self, gaps: list[SomaError]) -> None:
        """`gaps` gains an error for each thing that only a Responses target can take."""
        self.read_only: dict[str, bool] = {}
        self._gaps = gaps
        self._hosted: list[Json] = []
        self._identities: dict[str, _Identity] = {}
        self._functions: dict[str, Json] = {}

    def declare(self, owner: Fields) -> None:
        """Adds the `tools` of a request or an item. A later declaration of a tool replaces the earlier."""
        for tool in owner.each("tools"):
            if tool.need("type", str) == "namespace":
                for inner in tool.each("tools"):
                    self._add(inner, tool.need("name", str), tool.get("description", str))
            else:
                self._add(tool, None, None)

    def declare_hosted(self, kind: str) -> None:
        self._hosted.append({"type": kind})

    def chat_members(self, request: Fields) -> Json:
        """`tools`, and the members that chat servers accept only beside it."""
        choice = request.get("tool_choice", str, dict)
        if isinstance(choice, dict):
            choice = self._choice(request.child("tool_choice"))
        elif choice not in (None, "auto", "none", "required"):
            raise request.invalid("tool_choice", "must be `auto`, `none`, `required` or an object")
        parallel = request.pick(parallel_tool_calls=bool)
        if self._functions or self._hosted:
            tools = [{"type": "function", "function": function} for function in self._functions.values()]
            return present({"tools": tools + self._hosted, "tool_choice": choice, **parallel})
        if choice == "required":
            raise request.invalid("tool_choice", "requires a call, but the request has no tools")
        return {}

    def item(self, call: Json) -> Json:
        """The output item for a target's call, less its id and status."""
        if call.get("type") == "custom":
            name, text = member(call, "custom", "name") or "", member(call, "custom", "input") or ""
            return {"type": "custom_tool_call", "call_id": call["id"], "name": name, "input": text}
        name, arguments = member(call, "function", "name") or "", member(call, "function", "arguments") or ""
        tool = self._identities.get(name) or _Identity("function", name)
        item = {"type": CALL_TYPES[tool.kind], "call_id": call["id"]}
        if tool.kind == "tool_search":
            value = strict_json.loads(arguments) if strict_json.is_json(arguments) else arguments
            return {**item, "execution": "client", "arguments": value}
        payload = {"input": _unwrapped(arguments)} if tool.kind == "custom" else {"arguments": arguments}
        return present({**item, "name": tool.name, "namespace": tool.namespace, **payload})

    def _add(self, tool: Fields, namespace: str | None, about_namespace: str | None) -> None:
        kind = tool.need("type", str)
        if kind not in CALL_TYPES or (kind == "tool_search" and tool.value.get("execution") != "client"):
            self._gaps.append(tool.unsupported("type", f"a hosted or built-in tool, {NEEDS_RESPONSES}"))
            self.declare_hosted(kind)
            return
        identity = _Identity.of(kind, tool, namespace)
        name = identity.function_name
        if self._identities.setdefault(name, identity) != identity:
            raise tool.invalid("name", "is also the name of another tool")
        if (hint := read_only_hint(tool.value)) is not None:
            self.read_only[name] = hint
        texts = about_namespace, tool.get("description", str), _grammar(tool)
        shape = {"parameters": _FREE_TEXT} if kind == "custom" else tool.pick(parameters=dict, strict=bool)
        self._functions[name] = present(
            {"name": name, "description": "\n\n".join(filter(None, texts)) or None, **shape}
        )

    def _choice(self, choice: Fields) -> str | Json:
        if choice.need("type", str) != "allowed_tools":
            name = self._chosen(choice)
            return "auto" if name is None else {"type": "function", "function": {"name": name}}
        # Few chat servers know `allowed_tools`, and offering only those tools means the same to all of them.
        names = filter(None, map(self._chosen, choice.each("tools")))
        self._functions = {name: self._functions[name] for name in names}
        return "required" if choice.get("mode", str) == "required" else "auto"

    def _chosen(self, choice: Fields) -> str | None:
        """The function that a tool choice names; None for a tool that is not offered as one."""
        kind = choice.need("type", str)
        if kind not in CALL_TYPES or {"type": kind} in self._hosted:
            self._gaps.append(choice.unsupported("type", f"a hosted or built-in tool, {NEEDS_RESPONSES}"))
            return None
        name = _Identity.of(kind, choice, choice.get("namespace", str)).function_name
        if name not in self._functions:  # a choice has no member for the namespace, so clients write `namespace.tool`
            namespace, _, inner = name.rpartition(".")
            name = _Identity(kind, inner, namespace).function_name
        if name not in self._functions:
            raise choice.invalid("name", "names a tool that the request does not have")
        return name


def chat_call(item: Fields) -> Json:
    """Turns an earlier call item back into the call that the target made."""
    kind = _KINDS[item.value["type"]]
    if kind == "custom":
        arguments = strict_json.readable({"input": item.need("input", str)})
    elif kind == "tool_search":
        arguments = strict_json.readable(item.value.get("arguments") or {})
    else:
        arguments = _replayable(item.need("arguments", str))
    name = _Identity.of(kind, item, item.get("namespace", str)).function_name
    return function_call(item.need("call_id", str), name, arguments)


def _replayable(arguments: str) -> str:
    """Makes cut arguments valid JSON.

    Few servers take back half a call, and a client cannot edit one out of a stored conversation.
    """
    if strict_json.is_json(arguments):
        return arguments
    return strict_json.readable({"incomplete_arguments": arguments} if arguments.strip() else {})


def _unwrapped(arguments: str) -> str:
    """Takes a custom tool's text out of its `{"input": ...}` wrapper.

    Other arguments stay as they are. So do cut ones: unwrapped, half a command could still run.
    """
    value = strict_json.loads(arguments) if strict_json.is_json(arguments) else None
    is_wrapper = isinstance(value, dict) and list(value) == ["input"] and isinstance(value["input"], str)
    return str(member(value, "input")) if is_wrapper else arguments


def _grammar(tool: Fields) -> str | None:
    if "format" not in tool.value or (shape := tool.child("format")).get("type", str) != "grammar":
        return None
    return f"`input` must match this {shape.need('syntax', str)} grammar:\n{shape.need('definition', str)}"
