from tests.support.upstream import says

DEFECTS = [
    [says("I'll look that up.", finish="tool_calls")],
]

NEAR_MISSES = [
    [says("It is done.", finish="stop")],
]

FEEDBACK = "The reply began a tool call, and none arrived in a form that could be read."
