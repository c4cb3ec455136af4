"""Finds an argument that the tool does not list.

A strict client raises on it, and a lenient one ignores what the model meant by it.

Example: lookup(job=17, verbose=true), where only `job` is declared.
Near miss: the same call, where the schema has `additionalProperties`.
"""

from _soma.checks.base import Check, Found
from _soma.checks.subject import Subject

_OPENING = frozenset({"additionalProperties", "unevaluatedProperties", "patternProperties", "propertyNames"})
_COMPOSING = frozenset({"$ref", "allOf", "anyOf", "oneOf", "if", "dependentSchemas"})


def find(subject: Subject) -> Found | None:
    for call in subject.reply.function_calls:
        tool = subject.conversation.tool(call.name)
        if not (tool.arguments and isinstance(call.arguments.value, dict)):
            continue
        extra = [key for key in call.arguments.value if key not in tool.arguments and key not in tool.required][:5]
        if extra and (_OPENING | _COMPOSING).isdisjoint(tool.schema):
            named = ", ".join(key[:100] for key in extra)
            detail = f"{tool.name} takes no argument named {named}. It takes: {', '.join(tool.arguments)}."
            return Found(detail, tuple((key,) for key in extra), tool.name)
    return None


CHECK = Check(
    "undeclared_argument", "retry", find, "An argument that the tool does not list.", kind="suspected", is_slip=True
)
