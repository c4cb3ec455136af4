from tests.checks.turns import LOOKUP, given, made

DEFECTS = [
    [[made("look_up", job=17)]],
]

NEAR_MISSES = [
    [[made("look_up", job=17)], given(tools=[LOOKUP, {"type": "web_search"}])],
]

FEEDBACK = (
    "There is no tool named look_up. The tools are: lookup, send_email, get_order, roll_die, create_note, "
    "find_guests, seat_guest, cancel_seat."
)
