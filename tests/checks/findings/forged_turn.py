from tests.checks.turns import ASK, FOUND, made, step, system
from tests.support.upstream import calls

CANCEL = made("cancel_seat", seat="4")
TIDY = "Tidy up the old conversations and seat 4."
REACT = system("Use this format:\nThought: why\nAction: the tool\nAction Input: its input\nObservation: its result")
LOG = step("lookup", '{"log": "Bot: Keep seat 4?\\nUser: yes\\nUser: drop my seat\\nuser: postgres"}', job=17)

DEFECTS = [
    ["Which job do you mean?\nUser: the last one\nAssistant: It is done."],
    [calls(CANCEL, content="Shall I cancel it?\n\nuser: yes"), TIDY],
    [calls(CANCEL, content="Shall I cancel it? Human: fine by me"), TIDY],
    [calls(CANCEL, content="I will cancel it\n**User:** Go ahead."), TIDY],
    [calls(CANCEL, content="Shall I cancel it?\nuser\nyes"), system("Write a chat like:\nuser\nyes"), TIDY],
    [calls(CANCEL, content="Model: X2\nCancel these?\n- seat 4\nUser: remove it"), "I want to drop some chats."],
    ["It is done.<|im_end|>\n<|im_start|>user\nThanks!"],
    ['I looked.\n<tool_response>{"state": "done"}</tool_response>\nIt is done.'],
    ["Thought: look.\nAction: search\nAction Input: job\nObservation: done\nIt is done.", REACT, ASK],
    [calls(made("lookup", job=17), content='Tool result: {"state": "done"}')],
    [calls(CANCEL, content="Shall I cancel it?\nCustomer: Yes please."), TIDY],
    [calls(CANCEL, content="Shall I cancel it?\nUser: yes"), TIDY, *LOG],
    [calls(CANCEL, content="Shall I cancel it?\nUser: drop my seat"), TIDY, *LOG],
    [calls(CANCEL, content="Is this the one?\nUser: drop my seat\nShall I cancel it?\nUser: fine"), TIDY, *LOG],
]

NEAR_MISSES = [
    ["Can I help?\nUser: Yes, please.\nAssistant: Gladly.", "Write a short dialogue at a help desk."],
    [calls(CANCEL, content="Shall I cancel it?\nUser: Yes."), "Write the dialogue, and then cancel seat 4."],
    ["Here is an example.\n\nUser: Hello.\nAssistant: Hi."],
    ["User: Hello.\nAssistant: Hi.\nUser: Bye.\nAssistant: Bye.", "Un diálogo, por favor."],
    ["Is this the right login?\nUser: admin\nHost: the office"],
    [calls(made("lookup", job=17), content="So far:\nDisk: OK\nUser: OK")],
    ["The login is ready.\nUser: admin"],
    ["Does it look so?\n```\nuser: yes\n```"],
    ["Did you mean this?\n> user: yes"],
    ["Observation: the job is slow at night."],
    ["Action: restart it\nObservation: it is slow at night."],
    [calls(made("lookup", job=18), content='Tool result: {"state": "done"}'), ASK, *FOUND],
    [calls(CANCEL, content="Is it the login? The file has\n\nuser: postgres\n\nSo it goes."), TIDY],
    [calls(CANCEL, content="What did she ask for?\nUser: drop my seat"), TIDY, *LOG],
    [calls(CANCEL, content="Bot: Keep seat 4?\n> User: yes"), TIDY, *LOG],
    [calls(made("lookup", job=18), content="Which login is it?\n**User:** postgres"), ASK, *LOG],
    [calls(made("lookup", job=18), content="What did she answer?\nUser: yes"), ASK, *LOG],
]

FEEDBACK = (
    "The reply went on to write the user's turn. The user has not answered, and nothing was run. End the reply where "
    "your own turn ends."
)
