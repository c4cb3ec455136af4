"""How a request asks for repetition, and the words that vary between the rounds of a loop. For text in lower case."""

import re

from _soma.language.text import word_set

ROUND_NUMBERS = {
    "ten": 10,
    "twelve": 12,
    "dozen": 12,
    "fifteen": 15,
    "twenty": 20,
    "thirty": 30,
    "forty": 40,
    "fifty": 50,
    "sixty": 60,
    "seventy": 70,
    "eighty": 80,
    "ninety": 90,
    "hundred": 100,
    "thousand": 1000,
    "十": 10,
    "百": 100,
    "千": 1000,
}
SMALL_NUMBERS = word_set("two three four five six seven eight nine 二 两 三 四 五 六 七 八 九")

_NUMBER = rf"(?P<number>(?<![\d.,])\d[\d,]{{0,7}}|(?:\w+ |\w)?(?:{'|'.join(ROUND_NUMBERS)}))"
_TIMES = r"(?:times|copies|repetitions|lines|rows|veces|vezes|fois|volte|mal|keer|раз|zeilen|lignes|líneas|filas)\b"
_MEASURES = r"(?:word|character|char|token|letter|dollar|euro|second|minute|byte|i|wa|ha|thi|a)s\b"

TIMES = re.compile(rf"{_NUMBER}(?:[ -]?(?:[a-z]+,? ){{0,2}}{_TIMES}| ?(?:[x×](?!\w)|[遍次回번行]))")
TIMES_AFTER = re.compile(r"(?<![a-z0])[x×] ?(?P<number>\d{2,5})\b")
THINGS = re.compile(
    rf"{_NUMBER}(?:-[a-z]|(?! {_MEASURES}) (?:[a-z]+,? ){{0,2}}(?!{_MEASURES})[^\W\d]+s\b| ?[个個件条])"
)
"""So many of anything, as in "120 seats" and "a 90-day plan"."""
GRID = re.compile(r"\b(\d{1,4}) ?(?:[x×]|by) ?(\d{1,4})\b")

REPEAT = re.compile(r"\b(?:repe[at]|repit|répét|ripet|wiederhol|herhaal|повтор|duplicat|copies)|重[复複]|繰り返|반복")
ENDLESSLY = re.compile(r"\b(?:over and over|again and again|many times|lorem|filler|padding|chant|mantra|chorus)\b")
BLANKS = re.compile(r"\b(?:blank|empty|identical|placeholders?|dummy|fixtures?|templates?|zeros|zeroes|defaults?)\b")
NEGATION = re.compile(r"\b(?:not|never|avoid|without|no|stop repeating|nicht|pas)\b|n't\b|不要")

HESITATION = word_set(
    "wait hmm hm hmmm okay ok alright oh ah well so but and however actually really maybe perhaps just now then still "
    "again once more one time yet another hold on let lets me us s i m ll we should need must will have to going "
    "think rethink reconsider consider check recheck re double verify confirm look review examine see make sure "
    "carefully first also right yes that this it the a"
)
"""Words that a model varies from round to round while it says nothing new."""
COUNTER = re.compile(
    r"^\W*(?:[^\W\d]+ )?#?\d+(?:[.:)]|$)(?!\d)"
    r"|\b(?:attempt|try|step|round|iteration|pass) #?\d+|\b\d+(?:st|nd|rd|th) time"
)
"""A number that only counts the rounds."""
