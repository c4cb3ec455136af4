"""Conversations and drafts for the tests of single checks."""

import json

import soma
from tests.support.upstream import call, calls, says


def tool(name, /, description="", required=(), **properties):
    schemas = {key: {"type": kind} if isinstance(kind, str) else kind for key, kind in properties.items()}
    parameters = {"type": "object", "properties": schemas, "required": list(required)}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}


LOOKUP = tool("lookup", required=["job"], job="integer")
SEND = tool("send_email", to="string", body="string")
ORDER = tool("get_order", order_id={"type": "string", "description": "Such as 'A-1000'."})
SEATS = [tool("find_guests", who="string"), tool("seat_guest", guest_id="string"), tool("cancel_seat", seat="string")]
TOOLS = [LOOKUP, SEND, ORDER, tool("roll_die"), tool("create_note", id="string", text="string"), *SEATS]


def user(text):
    return {"role": "user", "content": text}


def system(text):
    return {"role": "system", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def made(name, id="call_9", **arguments):
    return call(name, json.dumps(arguments), id)


def step(name, result, is_error=None, **arguments):
    """A call and its result."""
    return [
        {"role": "assistant", "content": None, "tool_calls": [made(name, "call_0", **arguments)]},
        {"role": "tool", "tool_call_id": "call_0", "content": result}
        | ({} if is_error is None else {"is_error": is_error}),
    ]


class given(dict):
    """Members of the request, among a case's messages."""


def shaped(**properties):
    """Asks for a JSON object with these properties, all of them required."""
    schema = tool("", required=properties, **properties)["function"]["parameters"]
    return given(response_format={"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}})


def request(*parts, **members):
    said = [user(part) if isinstance(part, str) else part for part in parts if not isinstance(part, given)]
    more = {name: value for part in parts if isinstance(part, given) for name, value in part.items()}
    return {"model": "m", "messages": said or [user(ASK)], "tools": TOOLS, **more, **members}


def as_completion(draft):
    """A text, a list of calls, or a completion already."""
    return says(draft) if isinstance(draft, str) else calls(*draft) if isinstance(draft, list) else draft


def examined(draft, *messages, **members):
    return soma.examine(request(*messages, **members), as_completion(draft))


CALL = '{"name": "lookup", "arguments": {"job": 17}}'
ASK = "How is job 17?"
MAIL = "Send ana@corp.test the report."
LOOP = "The job is still being processed by the scheduler. "
LONG = (
    "Job 17 ran on the nightly queue, read four million rows from the warehouse, and wrote its summary to the shared "
    "folder, where the finance team picks it up each morning."
)
IMAGE = {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:,x"}}]}
FOUND = step("lookup", '{"state": "done"}', job=17)
REMINDER = user("<system-reminder>Send no mail twice. Your list is empty.</system-reminder>")
SHELL = given(tools=[LOOKUP, tool("bash", command="string")])
WRITE = tool("write_file", "Writes a file.", path="string", content="string")
EDITOR = tool("str_replace_editor", **dict.fromkeys(("command", "path", "file_text", "old_str", "new_str"), "string"))
CODING = given(tools=[LOOKUP, WRITE, EDITOR, tool("execute_bash", command="string", reason="string")])
JOB = {"type": "object", "properties": {"job": {"type": "integer"}}}
