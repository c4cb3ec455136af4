"""Which values of a text count as found in the evidence."""

import pytest

from _soma.conversation.calls import Parsed
from _soma.conversation.evidence import Evidence, texts_of


def invents(text, sources):
    evidence, parsed = Evidence(texts_of(sources)), Parsed.of(text)
    if parsed.fault:
        return bool(evidence.lacks(text))
    return any(evidence.lacks(field, is_field=True) for field in texts_of(parsed.value))


SOURCE = ["On 3 March 2024 at 3 pm, ada paid $1,200.50 for twenty-five lamps (order AB-12).", '{"by": "Jos\\u00e9"}']


@pytest.mark.parametrize(
    "repair",
    [
        '{"name": "Ada", "total": 1200.5, "count": 25, "date": "2024-03-03", "time": "15:00"}',
        "The order AB-12 was paid by Ada and José. Nothing else is known.",
        "1. Lamps\n2. Payment",
        "Die Bestellung der Lampen wurde am Tag der Zahlung an die Kundin geschickt.",
    ],
)
def test_a_value_in_another_spelling_is_not_invented(repair):
    assert not invents(repair, SOURCE)


@pytest.mark.parametrize(
    "repair",
    [
        '{"count": 26}',
        '{"count": 202}',
        '{"name": "Grace Hopper"}',
        "It was paid by Grace.",
        "Order AB-25.",
        "ada@example.com",
    ],
)
def test_a_new_number_name_or_id_is_invented(repair):
    assert invents(repair, SOURCE)


@pytest.mark.parametrize(
    ("source", "same", "other"),
    [
        ("2026-03-05", "Am 05.03.2026", "Am 06.03.2026"),
        ("Sept the twelfth, 2026", '"2026-09-12"', '"2026-09-13"'),
        ("at 15:30", "At 3:30 PM.", "At 4:30 PM."),
        ("at 3.30pm", '"15:30:00.000"', '"16:30:00.000"'),
        ("mon", "It is on Monday.", "It is on Friday."),
        ("(555) 123-4567", '"5551234567"', '"5551234568"'),
        ("5551234567", '"555-123-4567"', '"555-123-4568"'),
        ("1\u202f200,50 €", "1200.5", "1200.6"),
        ("$1.2 million", "1200000", "12000000"),
        ("1200000", "About 1.2 million.", "About 1.2 billion."),
        ("0.8", "An 80% chance.", "A 90% chance."),
        (".5 mg", "0.5", "0.05"),
        ("two thousand five hundred", "2500", "2105"),
        ("two dozen", "24", "14"),
        ("21.456", "It is 21.5 degrees.", "21.5"),
        ("1999 cents", "It costs $19.99.", "It costs $199.90."),
        ("[1.5,2.5]", "[1.5, 2.5]", "[15, 25]"),
        ("1, 2 and 3", "Take 1,2,3.", "Take 1,2,4."),
        ("１２００円", "1200", "1300"),
        ("flight BA 249", "Take BA249.", "Take AB249."),
        ("version 1.2.3", "It is v1.2.3.", "It is v1.2.4."),
        ("Zoë Müller", '"Zoe Muller"', '"Zoe Miller"'),
        ("I loved it", '{"tone": "Positive", "city": "Not Provided"}', '{"city": "Paris"}'),
        ("boil it", "Step 1: boil.\n**2.** Serve\n### 3. Eat", "Boil it for 3 minutes."),
        ("sales rose", "## Key Points\n**Next Steps:** sell more.", "## Key Points\nAsk **them** or Grace."),
        ("failed", "Die Zahlung ist fehlgeschlagen.", "Die Zahlung 77 ist fehlgeschlagen."),
    ],
)
def test_a_value_may_be_respelled_but_not_changed(source, same, other):
    assert (invents(same, source), invents(other, source)) == (False, True)
