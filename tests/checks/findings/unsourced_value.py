from tests.checks.turns import ASK, FOUND, IMAGE, given, made, shaped, step, system, tool

INVOICE = "Birch sold us two stools for $84.50 on 5 March 2026, payable within 30 days."
LEASE = "The lease runs for 24 months, and either side may end it with notice. " * 7
FORCED = given(tools=[tool("record", vendor="string", total="number")], tool_choice="required")

DEFECTS = [
    ["I reserved locker 12.", "Reserve a locker.", *step("lookup", '{"locker": 58}')],
    ["It belongs to Claire.", ASK, *step("lookup", '{"owner": "Imran"}')],
    [[made("record", vendor="Acme", total=310)], INVOICE, FORCED],
    ['{"vendor": "Acme", "total": 84.5}', INVOICE, shaped(vendor="string")],
    ["The lease runs for 36 months.", f"{LEASE} How long does it run?"],
]

NEAR_MISSES = [
    ["That makes 75.", ASK, *step("lookup", '{"desk": 30, "lamp": 45}')],
    ["It is $1,200.50, at 3 pm on Monday.", ASK, *step("lookup", '{"total": 1200.5, "at": "Mon 15:00"}')],
    ["There are 3 jobs, which cost 618 in all.", ASK, *step("lookup", '[{"cost": 101}, {"cost": 205}, {"cost": 312}]')],
    ["It is 39.2 °F there.", ASK, *step("lookup", '{"temp_c": 4}')],
    ["With tax it is 47.97.", ASK, *step("lookup", '{"net": 39, "tax_percent": 23}')],
    [[made("record", vendor="Birch", total=84.5)], INVOICE, FORCED],
    ['{"date": "2026-03-05", "due": "2026-04-04", "each": 42.25}', INVOICE, shaped()],
    ['{"kind": "Furniture"}', INVOICE, shaped(kind={"enum": ["Furniture"]})],
    ['{"capital": "Paris"}', "What is the capital of France? Answer in JSON.", shaped()],
    ['{"name": "Mira Holt", "age": 41}', "Invent a person for my story.", shaped()],
    ["The Nile is 6650 km long.", "Name a river."],
    ["The Nile is 6650 km long.", system(LEASE), "Name a river."],
    ["I count 12 on it.", IMAGE, *FOUND],
    ['{"due": "2027-01-19"}', "Billed on 20.12.2026, payable within 30 days. Extract the due date.", shaped()],
    ["It is stuck, so try `retry --after 4711`.", ASK, *step("lookup", "stuck")],
]

FEEDBACK = 'No message or tool result gives "12".'
