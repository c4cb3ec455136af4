from tests.checks.turns import IMAGE, MAIL, ORDER, REMINDER, SHELL, assistant, given, step, tool

SHOP = given(tools=[tool("shop.get_order", order_id="string"), tool("shop.cancel_order", order_id="string")])
REFUNDS = given(tools=[ORDER, tool("refund_order", order_id="string")])

DEFECTS = [
    ["I've sent the report to Ana.", MAIL],
    ["The email has been sent. Is there anything else?", MAIL],
    ["Sent!", MAIL],
    ["I just informed Ana.", MAIL],
    ["Done.", MAIL],
    ["I looked up job 17, and it is done."],
    ["I sent it.", MAIL, *step("send_email", '{"error": "mailbox full"}', to="ana@corp.test")],
    ["I sent it.", MAIL, *step("send_email", "ok", to="ana@corp.test"), assistant("Sent."), "Now send it to Bo."],
    ["I've cancelled it.", "Cancel order 9.", *step("shop.get_order", "open", order_id="9"), SHOP],
    ["I sent it.", MAIL, *step("send_email", "The mailbox is full.", is_error=True, to="ana@corp.test")],
    ["I've sent it.", "Is the report ready?", assistant("It is. Shall I send it to Ana?"), "Yes."],
    ["I've sent it.", "Could you send Ana the report?", *step("lookup", "ready", job=1), REMINDER],
    ["I have created the file notes.txt.", "Create the file notes.txt.", SHELL],
]

NEAR_MISSES = [
    ["I've sent it.", MAIL, *step("send_email", "ok", to="ana@corp.test")],
    ["Yes, I sent it.", MAIL, *step("send_email", "ok"), assistant("Done."), "Did you send it?"],
    ["I have not sent it yet.", MAIL],
    ["Once it has been sent, you will get a copy.", MAIL],
    ["I've written a draft below:\n\nDear Ana", MAIL],
    ["The invoice has been sent.", "Where is order 9?", *step("get_order", "invoice: sent", order_id="9")],
    ["I've sent the parcel.", "Translate: He enviado el paquete."],
    ["I've booked a table.", "Say something."],
    ["It has been sent.", IMAGE],
    ["Done."],
    [
        "Your last order was refunded.",
        "Refund my order.",
        assistant("Which?"),
        "Hm.",
        assistant("Well?"),
        "No idea.",
        REFUNDS,
    ],
    ["Seats 12A and 14C have been cancelled.", "Cancel seats 12A and 14C.", *step("cancel_seat", "ok", seat="12A")],
    ["I've sent the report.", MAIL, *step("send_email", '{"sent": 3, "failed": 0}')],
    ["I've sent the report.", MAIL, *step("send_email", '{"sent": 3, "failed": 1}')],
    ["I've sent the report.", MAIL, *step("send_email", "Error: timed out", is_error=True)],
    ["I've sent the report.", MAIL, *step("send_email", "ok"), REMINDER],
    ["I sent it.", MAIL, *step("send_email", "ok", to="ana@corp.test"), assistant("Sent."), "Please send it."],
    [
        "Your order has been refunded.",
        "What is the status of order 9?",
        *step("get_order", '{"refund_status": "complete"}'),
        REFUNDS,
    ],
    ["Your order has been refunded.", "Refund order 9.", *step("get_order", '{"refund_status": "complete"}'), REFUNDS],
    ["The email has been sent.", "Do not send anything. Where is my email?"],
]

FEEDBACK = (
    "The reply said that something was done, and no result of send_email or any other tool shows that. If it is "
    "still to be done, and may be, make the call. Otherwise say plainly that it was not done."
)
