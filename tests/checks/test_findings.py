"""Each finding is found, and its near misses are not."""

import pytest

from _soma.checks.catalogue import CHECKS
from _soma.checks.run import check
from _soma.checks.subject import Subject
from _soma.conversation.view import Conversation
from tests.checks.cases import DEFECTS, FILES, NEAR_MISSES, each
from tests.checks.turns import as_completion, examined, given, made, request, tool
from tests.support.upstream import USAGE, answers, calls


@pytest.mark.parametrize(("code", "draft", "messages"), each(DEFECTS))
def test_a_defect_is_found(code, draft, messages):
    assert code in examined(draft, *messages).findings


@pytest.mark.parametrize(("code", "draft", "messages"), each(NEAR_MISSES))
def test_a_near_miss_is_left_alone(code, draft, messages):
    found = examined(draft, *messages)
    assert (found.findings, found.mends, found.completion) == ([], [], as_completion(draft))


@pytest.mark.parametrize("code", [check.code for check in CHECKS if check.kind == "suspected"])
def test_no_suspicion_falls_on_text_where_no_tool_is_declared(code):
    texts = [case for case in DEFECTS[code] if isinstance(case[0], str) and code != "repeated_reply"]
    assert [case for case in texts if code in examined(*case, tools=[]).findings] == []


def found_in(draft, *messages):
    completion = as_completion(draft)
    subject = Subject(Conversation(request(*messages)), completion["choices"][0], usage=completion["usage"])
    return {finding.code: finding for finding in check(subject)}


@pytest.mark.parametrize("code", FILES)
def test_the_feedback_is_as_it_was_written(code):
    assert found_in(*DEFECTS[code][0])[code].detail == FILES[code].FEEDBACK


@pytest.mark.parametrize(
    ("limit", "found"),
    [({"max_tokens": 3}, True), ({"max_completion_tokens": 3}, True), ({"max_tokens": 4}, False), ({}, False)],
)
def test_output_that_reaches_the_limit_is_noted(limit, found):
    draft = calls(made("purge"), usage={**USAGE, "completion_tokens": 3})
    assert (
        examined(draft, tools=[tool("purge", older_than="string")], **limit).findings == ["possibly_truncated"] * found
    )


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("date", ["2026-03-05", "2026-03-05T00:00:00"], ["March 5th", "2026-02-30", "05/03/2026"]),
        ("time", ["09:30", "09:30:00Z"], ["9.30 am", "25:00"]),
        ("date-time", ["2026-03-05T09:30:00Z", "2026-03-05 09:30", "2026-03-05"], ["tomorrow"]),
        ("duration", ["PT90M", "01:30:00"], ["an hour"]),
        ("uuid", ["123e4567-e89b-12d3-a456-426614174000", "123e4567e89b12d3a456426614174000"], ["123"]),
        ("email", ["ana@corp.test", "Ana <ana@corp.test>"], ["ana", "ana at corp.test", "ana@corp"]),
        ("ipv4", ["192.0.2.1"], ["192.0.2", "::1"]),
        ("ipv6", ["::1"], ["192.0.2.1"]),
    ],
)
def test_a_format_is_held_as_pydantic_holds_it(name, good, bad):
    due = {"type": "string", "format": name}
    reply_format = {"type": "json_schema", "json_schema": {"name": "s", "schema": {"properties": {"due": due}}}}
    for value in [*good, *bad]:
        assert examined(answers(due=value), response_format=reply_format).findings == ["schema_mismatch"] * (
            value in bad
        )
        found = examined([made("plan", due=value)], tools=[tool("plan", due=due)]).findings
        assert found == ["invalid_tool_arguments"] * (value in bad)


@pytest.mark.parametrize(
    ("schema", "required", "is_good"),
    [
        ({"description": "A folder, or null for all."}, [], True),
        ({"default": None}, [], True),
        ({"description": "A folder, or null for all."}, ["folder"], False),
        ({"description": "A folder. Must not be null."}, [], False),
        ({}, [], False),
    ],
)
def test_null_fits_an_optional_argument_that_invites_it(schema, required, is_good):
    tools = [tool("list_files", required=required, folder={"type": "string", **schema})]
    assert examined([made("list_files", folder=None)], tools=tools).findings == ["invalid_tool_arguments"] * (
        not is_good
    )


def test_a_guessed_id_is_sent_back_with_the_tool_that_finds_it():
    found = found_in([made("seat_guest", guest_id="G-1234")], "Seat Lena.")
    assert "call only find_guests" in found["ungrounded_value"].detail


def test_a_lookup_tool_with_a_malformed_schema_breaks_no_check():
    finder = {"type": "function", "function": {"name": "find_guests", "parameters": {"properties": 5}}}
    tools = [finder, tool("seat_guest", guest_id="string")]
    assert examined([made("seat_guest", guest_id="G-1234")], "Seat Lena.", tools=tools).findings == ["ungrounded_value"]


@pytest.mark.parametrize(
    ("asked", "advice"), [("Mail ana@corp.test.", "again without it"), ("Mail ana@corp.test and Bo.", "call only")]
)
def test_an_optional_address_is_looked_up_only_if_the_user_spoke_of_its_owner(asked, advice):
    tools = given(tools=[tool("send_email", required=["to"], to="string", cc="string"), tool("search_contacts")])
    found = found_in([made("send_email", to="ana@corp.test", cc="bo@home.test")], asked, tools)
    assert advice in found["ungrounded_value"].detail


@pytest.mark.parametrize(("name", "to", "said"), [("move_email", "Archive", ""), ("send_email", "me", "Or 'me'.")])
def test_a_folder_or_a_word_that_the_tool_offers_needs_no_address(name, to, said):
    tools = [tool(name, to={"type": "string", "description": said}), tool("search_contacts")]
    assert examined([made(name, to=to)], "Do it.", tools=tools).findings == []
