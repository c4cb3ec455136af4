import pytest

from _soma.targets.envelope import seal


@pytest.mark.parametrize("kind", ["function", "builtin_function"])
def test_a_functions_arguments_become_text_whatever_the_type_of_its_call(kind):
    call = {"id": "c", "type": kind, "function": {"name": "add", "arguments": {"a": 1}}}
    seal({"message": {"tool_calls": [call]}}, "stop")
    assert call == {"id": "c", "type": kind, "function": {"name": "add", "arguments": '{"a": 1}'}}
