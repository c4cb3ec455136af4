"""Turns a fuzzer's bytes into edits of valid JSON, so that most inputs get past the parser and reach the logic."""

import json

ODD_VALUES = [
    *(None, True, False, 0, 1, -1, 2, 10**30, 0.5, float("inf")),
    *(
        "",
        " ",
        "x",
        "null",
        "{",
        '{"a":',
        "\ud83d",
        "\ude00",
        "é",
        "$",
        "$.a[0].b",
        "$['a']",
        "data:,",
        "data:;base64,=",
    ),
    *("stop", "length", "error", "refusal", "SAFETY", "MAX_TOKENS", "tool_use", "text", "thinking", "custom"),
    *([], [None], [[]], [{}], ["x"], [1], {}, {"type": []}, {"type": "text"}, {"a": {"b": 1}}),
]
ODD_BYTES = [b"\n", b"\r", b"\r\n", b"\n\n", b"\xef\xbb\xbf", b"\xff", b"\xc3", b"\xa9", b":", b" ", b"{", b"[", b'"']
ODD_BYTES += [b"data:", b"data: ", b"event: ", b"event: error\n", b"error: ", b"[DONE]", b"1e999", b"[" * 300, b"\0"]


class Dice:
    """Choices read from bytes; when those run out, every choice is the first."""

    def __init__(self, data):
        self._bytes = iter(data)

    def below(self, limit):
        value = next(self._bytes, 0)
        return (value if limit <= 256 else value << 8 | next(self._bytes, 0)) % limit

    def pick(self, items):
        return items[self.below(len(items))]


def copied(value):
    return json.loads(json.dumps(value))


def places(value):
    """Every (container, key) pair within a value."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


def mutated(seed, donors, dice):
    """A copy of `seed` with a few members replaced, removed, repeated, or grafted on from `donors`."""
    value = copied(seed)
    for _ in range(dice.below(5)):
        if spots := list(places(value)):
            _edit(*dice.pick(spots), donors, dice)
    return value


def _edit(holder, key, donors, dice):
    donor, donor_key = dice.pick(donors)
    match dice.below(5):
        case 0 | 1:
            holder[key] = copied(dice.pick(ODD_VALUES))
        case 2:
            del holder[key]
        case 3 if isinstance(holder, list):
            holder.insert(dice.below(len(holder) + 1), copied(holder[key]))
        case 3:
            holder[str(donor_key)] = copied(donor[donor_key])
        case _:
            holder[key] = copied(donor[donor_key])


def damaged(data, dice):
    """The bytes with a few insertions, deletions or a cut."""
    for _ in range(1 + dice.below(3)):
        at = dice.below(len(data) + 1)
        rest = dice.pick([dice.pick(ODD_BYTES) + data[at:], data[at + 1 + dice.below(40) :], b""])
        data = data[:at] + rest
    return data


def split(data, dice):
    cuts = sorted(dice.below(len(data) + 1) for _ in range(1 + dice.below(6)))
    return [data[start:end] for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True)]
