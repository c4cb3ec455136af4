"""Numbers as words, and the capitalised words that are no names."""

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_YEAR = "january february march april may june july august september october november december"

MONTHS = _YEAR.split()
MULTIPLES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
SCALES = {**MULTIPLES, "k": 10**3, "m": 10**6, "bn": 10**9, "%": "0.01", "percent": "0.01"}
NUMBER_WORDS = {
    **{word: number for number, word in enumerate([*_SMALL.split(), "seventeen", "eighteen", "nineteen"])},
    **{word: number for number, word in enumerate(_ORDINALS.split(), 1)},
    **{word: 10 * number for number, word in enumerate(_TENS.split(), 2)},
    **{word: number for number, month in enumerate(MONTHS, 1) for word in (month, month[:3])},
    **MULTIPLES,
    "no": 0,
    "none": 0,
    "single": 1,
    "once": 1,
    "twice": 2,
    "pair": 2,
    "sept": 9,
    "noon": 12,
    "thirtieth": 30,
}
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
NOT_NAMES = frozenset(
    {
        *("json", "yes", "true", "false", "none", "null", "the", "not", "celsius", "fahrenheit", "hello", "regards"),
        *("unknown", "unspecified", "unavailable", "specified", "provided", "available", "applicable", "other"),
        *("positive", "negative", "neutral", "mixed", "high", "medium", "low"),
    }
)
