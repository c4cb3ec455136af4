from tests.checks.turns import ASK, CALL, system
from tests.support.upstream import says

DIALECTS = [
    f"One moment. {CALL}",
    f"I'll check.\n```json\n{CALL}\n```\nPlease wait.",
    f"Einen Moment.\n\n```json\n{CALL}\n```",
    '{"tool": "lookup", "params": {"job": 17}}\n\nResult: {"state": "done"}\n\nJob 17 is done.',
    '{"arguments": {"job": 17}, "name": "lookup"}',
    '{"type": "function", "function": {"name": "lookup", "arguments": "{\\"job\\": 17}"}}',
    "{'name': 'lookup', 'parameters': {'job': 17,}}",
    f"Write to ana@example.com if it fails. <{CALL}>",
    f"{CALL}; {CALL}",
    'Thought: I need the job.\nAction: lookup\nAction Input: {"job": 17}',
    '**Action:** `lookup`\n**Action Input:** {"job": 17}',
    '✿FUNCTION✿: lookup\n✿ARGS✿: {"job": 17}',
    '<｜DSML｜function_calls>\n<｜DSML｜invoke name="lookup">\n<｜DSML｜parameter name="job">17</｜DSML｜parameter>',
    '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>lookup\n```json\n{"job": 17}\n```',
    "<tool_call>\n<function=lookup>\n<parameter=job>\n17\n</parameter>\n</function>\n</tool_call>",
    '<minimax:tool_call>\n<invoke name="lookup">\n<parameter name="job">17</parameter>\n</invoke>',
    "<seed:tool_call><function=lookup><parameter=job>17</parameter></function></seed:tool_call>",
    '[TOOL_CALLS]lookup[ARGS]{"job": 17}',
    f"<|python_tag|>{CALL}",
    f"<|tool_call|>[{CALL}]",
    f"<|action_start|><|plugin|>\n{CALL}<|action_end|>",
    '<|START_ACTION|>[{"tool_call_id": "0", "tool_name": "lookup", "parameters": {"job": 17}}]<|END_ACTION|>',
    '<|tools_prefix|>[{"lookup": {"job": 17}}]<|tools_suffix|>',
    f"<TOOLCALL>[{CALL}]</TOOLCALL>",
    f"<longcat_tool_call>\n{CALL}\n</longcat_tool_call>",
    f"functools[{CALL}]",
    "<|tool_call_start|>[lookup(job=17)]<|tool_call_end|>",
    "<start_function_call>call:lookup{job:17}<end_function_call>",
    "<|tool_call>call:lookup{job:17}<tool_call|>",
    "```tool_code\nprint(default_api.lookup(job=17))\n```",
    "<|channel|>analysis<|message|>Hm.<|end|><|channel|>commentary to=functions.lookup<|message|>{}",
    'analysisWe need the job.assistantcommentary to=functions.lookup json{"job": 17}',
    '>>>lookup\n{"job": 17}',
    "Let me see.\nlookup(job=17)",
    '[Calling tool: lookup({"job": 17})]',
    "<lookup>\n<job>17</job>\n</lookup>",
    '<lookup job="17"/>',
]

DEFECTS = [
    *([text] for text in DIALECTS),
    [f"<tool_call>{CALL}</tool_call>", system("A call goes in <tool_call></tool_call>."), ASK],
    [says("", reasoning_content=f"I need the job.\n<tool_call>{CALL}</tool_call>")],
]

NEAR_MISSES = [
    [f"A call looks like this:\n```json\n{CALL}\n```"],
    [f"```json\n{CALL}\n```", "Show me the JSON of a lookup call for job 17."],
    [f"The body is:\n```json\n{CALL}\n```\nThe server reads `name` first."],
    ["```python\nfor job in jobs:\n    lookup(job=17)\n```"],
    ["lookup(job=17) gives the state of that job."],
    [f"The log shows:\n{CALL}"],
    ["You can use `lookup(job=17)` for that."],
    ['{"name": "lookup", "parameters": {"type": "object", "properties": {}}}'],
    ["Action: lookup\nAction Input: 17", {"role": "system", "content": "Answer with Action: and its input."}, ASK],
    [says("It is done.", reasoning_content=f"I could write\n{CALL}\nbut I know it.")],
]

FEEDBACK = "The reply wrote a call to lookup as text, where nothing runs it."
