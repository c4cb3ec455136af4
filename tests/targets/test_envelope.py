import pytest

from _soma.targets.envelope import seal


@pytest.mark.parametrize("kind", ["function", "builtin_function"])
def test_a_functions_arguments_become_text_whatever_the_type_of_its_call(kind):
    call = {"id": "c", "type": kind, "function": {"name": "add", "arguments": {"a": 1}}}
    seal({"message": {"tool_calls": [call]}}, "stop")
    assert call == {"id": "c", "type": kind, "function": {"name": "add", "arguments": '{"a": 1}'}}


@pytest.mark.parametrize(("kind", "other"), [("function", "custom"), ("custom", "function")])
def test_a_missing_type_is_that_of_the_member_that_is_not_null(kind, other):
    call = {"id": "c", kind: {"name": "add"}, other: None}
    seal({"message": {"tool_calls": [call]}}, "stop")
    assert call["type"] == kind
