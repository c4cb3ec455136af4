from tests.checks.turns import IMAGE, given, made, step, system, tool, user

DEFECTS = [
    [[made("get_order", order_id="B-4821")], "Where is my order?"],
    [[made("get_order", order_id="A-1000")], "Where is my order?"],
    [[made("get_order", order_id="<order id>")], "Where is my order?"],
    [[made("send_email", to="a@b.test", body="your_message_body")], "Write to a@b.test."],
    ["Your tracking number is ZX4417009.", "Where is my order?"],
    ["It comes with parcel PK-2210.", "Where is order 9?", *step("get_order", "PK-1187", order_id="9")],
    ["Your reference is [booking number].", "Where is my order?"],
    [[made("get_order", order_id="B-4821")], "Check the inventory, with a random sample of the template."],
    [[made("get_order", order_id="B-4821")], system("Never make up an id."), "Where is my order?"],
    [[made("send_email", to="bo@corp.test")], "Send Bo the report."],
    [[made("seat_guest", guest_id="G-1234")], "Seat Lena."],
]

NEAR_MISSES = [
    [[made("get_order", order_id="B-4821")], "Where is order b 4821?"],
    [[made("get_order", order_id="B-4821")], user("My order?"), *step("lookup", '{"order": "B-4821"}', job=1)],
    [[made("get_order", order_id="B-4821")], "Make up an order id, and look it up."],
    [[made("get_order", order_id="B-4821")], IMAGE],
    [[made("create_note", id="note-101", text="Milk")], "Note: milk."],
    ["Your order ID is ZX4417009.", "Invent an order ID for my demo."],
    ["I need your order number, such as ZX4417009."],
    ["Ana Silva\n[Phone number]\nLisbon", "Write my CV."],
    ["Use SHA256 and RFC9110; it costs 12500 dollars and ships 2026-03-05."],
    [[made("get_order", order_id="Spring")], "Where is order Spring?"],
    [
        [made("claim_issue", number=12, run_id="auto-1013")],
        "Take 12.",
        given(tools=[tool("claim_issue", number="integer", run_id="string")]),
    ],
    [[made("get_order", order_id="P4821")], "My order is P followed by 4821."],
    [[made("get_order", order_id="B-4821")], system("Assign an id to each new order."), "Order soap."],
    [
        [made("tag", batch_id="b-77")],
        "Tag it.",
        given(tools=[tool("tag", batch_id={"description": "Any unique text."})]),
    ],
    [[made("get_order", order_id="P44120")], "It is P, then 441 20."],
]

FEEDBACK = (
    'The value "B-4821" is in no message or tool result. Do not guess it. Use one that the conversation gives, '
    "look it up, or ask the user."
)
