"""Finds a call whose date is not the day that the user named, where the conversation says what day it is.

Small models are poor at the calendar, and the tool takes any valid date without a word.

Example: book_room(date="2031-05-06", time="10:00"), to "A room on Friday at 10am.", said on Tuesday 2031-05-06.
Near miss: set_alarm(date="2031-05-08", time="20:00"), to "I fly on Friday at 10am. Remind me to pack."
"""

import re
from datetime import date, timedelta

from _soma.checks.base import Check, Found
from _soma.checks.sources import parsed_date
from _soma.checks.subject import Subject
from _soma.conversation.calls import Call
from _soma.conversation.view import Conversation
from _soma.language import others
from _soma.language.english import dates, names
from _soma.language.english.numbers import NUMBER_WORDS
from _soma.language.text import ends_of, words_in

_DATE = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ]\d\d:[\d:.]+(?P<zone>Z|[+-][\d:]+)?)?")
_HOUR = re.compile(r"(?:[\d-]{10}[T ])?(\d\d?):\d\d.{0,16}")
_WEEKDAY_NUMBERS = dates.WEEKDAY_NUMBERS | others.WEEKDAY_NUMBERS
_DAY_WORDS = {*dates.DAYS_FROM_TODAY, *_WEEKDAY_NUMBERS}
_HALVES = {"a": (0,), "p": (12,), "": (0, 12)}
_MOST_TURNS = 12
_MOST_DATES = 10


def find(subject: Subject) -> Found | None:
    conversation = subject.conversation
    given = [
        (call, path, found, day)
        for call in subject.reply.function_calls
        for path, _, text in call.values()
        if (found := _DATE.fullmatch(text)) and (day := parsed_date(found[1]))
    ]
    question = conversation.question.lower() if given else ""
    named = [word for word in dict.fromkeys(words_in(question)) if word in _DAY_WORDS]
    if not named or not (today := _today(conversation)):
        return None
    earlier = (ends_of(turn.words).lower() for turn in conversation.user_turns[-2:-1])
    if dates.OTHER_DATES.search(question) or any(
        dates.OTHER_DATES.search(dates.TODAY_IS.sub("", one)) for one in earlier
    ):
        return None
    # In another time zone, the right moment may fall on the next day or the last.
    if any(_may_mean(word, today, day, bool(found["zone"])) for _, _, found, day in given for word in named):
        return None
    for call, path, _, day in given[:_MOST_DATES]:
        is_from_nowhere = (today - day).days > 300 and not conversation.mentions(str(day.year))
        is_supplied = day != today and conversation.mentions(day.isoformat())
        if not is_supplied and (is_from_nowhere or _has_time_of_named_day(conversation, call, named)):
            facts = ", and ".join(_reckoned(word, today) for word in dict.fromkeys(["today", *named]))
            return Found(f"{day} is not the day that the user named: {facts}.", (path,), call.name)
    return None


def _today(conversation: Conversation) -> date | None:
    """The date that was stated last. None once a tool has been asked for the time, since its answer may differ."""
    if any(not names.CLOCKS.isdisjoint(step.tool.words) for step in conversation.steps):
        return None
    texts = [*conversation.instructions, *conversation.texts_by("user")[-_MOST_TURNS:]]
    return next(filter(None, map(_date_stated_in, reversed(texts))), None)


def _date_stated_in(text: str) -> date | None:
    found = dates.TODAY_IS.search(text.lower().replace("’", "'"))
    if found is None:
        return None
    day = found["day"] or found["early_day"] or ""
    return parsed_date(found["iso"] or f"{found['year']}-{NUMBER_WORDS[found['month']]:02}-{day:0>2}")


def _may_mean(word: str, today: date, day: date, has_zone: bool) -> bool:
    """A weekday may be the last, the next or the one after."""
    offset = (day - today).days
    if word in dates.DAYS_FROM_TODAY:
        return abs(offset - dates.DAYS_FROM_TODAY[word]) <= has_zone
    return abs(offset) <= 14 and (day.weekday() - _WEEKDAY_NUMBERS[word] + has_zone) % 7 <= 2 * has_zone


def _has_time_of_named_day(conversation: Conversation, call: Call, named: list[str]) -> bool:
    """Whether a call is for the very hour that the user gave with a day, and so must be for that day too."""
    hours = {int(found[1]) for _, _, text in call.values() if (found := _HOUR.fullmatch(text))}
    said = (one.lower() for one in conversation.question_sentences if not {*named}.isdisjoint(words_in(one)))
    times = (time for one in said for time in dates.CLOCK_TIME.findall(one))
    return any(int(hour) % 12 + added in hours for hour, half in times for added in _HALVES[half])


def _reckoned(word: str, today: date) -> str:
    if word in dates.DAYS_FROM_TODAY:
        return f"{word} is {today + timedelta(dates.DAYS_FROM_TODAY[word]):%A %Y-%m-%d}"
    coming = today + timedelta((_WEEKDAY_NUMBERS[word] - today.weekday() - 1) % 7 + 1)
    return f"the coming {coming:%A} is {coming}"


CHECK = Check(
    "wrong_date",
    "retry",
    find,
    "A call's date is not the weekday, or the \"tomorrow\", that the user named. It needs today's date in a message.",
    kind="suspected",
    order=60,
    is_slip=True,
    trades_call_for="a question",
)
