from tests.checks.turns import MAIL, made

DEFECTS = [
    ["<|im_end|>"],
    ["<tool_call>\n</tool_call>"],
    ["<|start_header_id|>assistant<|end_header_id|>\n\nIt is done."],
    [[made("lookup<|channel|>commentary", job=17)]],
    [[made("send_email", to="ana@corp.test</parameter>\n<parameter=body>")], MAIL],
    [[made("send_email", body="Hello,\n\nhere it is.\n</parameter>\n</function>")], MAIL],
]

NEAR_MISSES = [
    ["<|im_end|>", "Which token ends a turn in ChatML?"],
    ["The template wraps calls in `<tool_call>`."],
    [[made("create_note", text="<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant")], "Note a chat template."],
    [[made("create_note", text="Split on <|im_end|>")], "Note that we split on <|im_end|>."],
    [[made("create_note", text="<s>old price</s>")]],
    ["<unused0>, <unused1>, <unused2>"],
    ["<unused0>\n<unused1>", "List two of Gemma's spare tokens."],
]

FEEDBACK = "The reply is template tokens, and no answer."
