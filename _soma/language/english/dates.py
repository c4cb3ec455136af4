"""How a text gives today's date, and how a user names a day and a time. The patterns are for text in lower case."""

import re

from _soma.language.english.numbers import MONTHS, WEEKDAYS

_MONTH = "|".join(f"{month[:3]}(?:{month[3:]})?" for month in MONTHS)

TODAY_IS = re.compile(
    r"\b(?:today(?:'s date)?|current (?:date(?: ?(?:and|/)? ?time)?|time))(?: is|:):? (?:[a-z]+day,? )?(?:"
    rf"(?P<iso>\d{{4}}-\d\d-\d\d)|(?:(?P<early_day>\d\d?)(?:st|nd|rd|th)? )?(?P<month>{_MONTH})\.?"
    r"(?: (?P<day>\d\d?)(?:st|nd|rd|th)?)?,? (?P<year>\d{4}))"
)
DAYS_FROM_TODAY = {"yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1}
WEEKDAY_NUMBERS = {name: number for number, name in enumerate(WEEKDAYS)}
OTHER_DATES = re.compile(
    rf"\b(?:{_MONTH}|hours? (?:before|after|ahead|earlier|later)|days?|weeks?|weekends?|months?"
    r"|years?|eve|night before|every|since|\d\d?(?:st|nd|rd|th))\b"
    r"|\d[/-]\d|\b(?:19|20)\d\d\b"
)
"""With one of these, the day that is meant may be another than the one that is named."""
CLOCK_TIME = re.compile(r"\b(\d\d?)(?=:\d\d| ?(?:[ap]\.?m\b|o'clock))(?::\d\d)?(?: ?([ap])\.?m\b)?")
