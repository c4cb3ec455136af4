"""The few phrases that the checks know in languages besides English. The patterns are for text in lower case."""

import re

ANNOUNCES_A_LOOK = re.compile(
    r"\b(?:voy a|vou|déjame|permíteme|deixe-me|je vais|laissez?-moi|lasciami|ora) (?:\w+ ){0,2}"
    r"(?:busc|comprob|consult|revis|v[eé]rifi|(?:re)?cherch|regard|procur|controll|cerc)\w+"
    r"|\b(?:ich werde|lass(?:en sie)? mich) .{0,60}(?:prüfen|nachsehen|nachschauen|nachschlagen|suchen|abrufen)"
    r"|\bich (?:schaue|sehe|prüfe) .{0,40}(?:nach|jetzt|kurz)|сейчас (?:я )?(?:провер|посмотр|поищ)"
    r"|(?:让我|我来|我将|我马上|我现在)[^。]{0,6}(?:查|搜索|检查|调用)|(?:確認|検索|お調べ)(?:いた)?します|調べます"
    r"|(?:확인|검색|조회)해 ?보겠습니다"
)
STAND_BY = re.compile(r"\W*(?:un moment\w*|einen moment|请稍[等候])(?:,? (?:bitte|por favor))?\W*$")
IF = re.compile(r"\b(?:si|wenn|sobald|если)\b|如果")
ASKS_FOR_IT_AGAIN = re.compile(r"\b(?:repit|répét|wiederhol|noch ?mal|otra vez|de novo|повтор)|再说|重复|もう一度|다시")
GERMAN = frozenset({"der", "die", "das", "und", "ist", "sind", "nicht", "wurde", "ich", "sie", "ihre", "ein", "eine"})
"""German capitalises its nouns, so a capital there is no sign of a name."""
FOR_SILENCE = re.compile(
    r"\b(?:gib nichts aus|antworte nicht|no (?:respondas|escribas|devuelvas) nada|ne (?:réponds|renvoie|dis) rien)\b"
    r"|不要(?:输出|回复)任何内容|何も出力しない",
    re.IGNORECASE,
)
_WEEKS = (
    "montag dienstag mittwoch donnerstag freitag samstag sonntag",
    "lunes martes miércoles jueves viernes sábado domingo",
    "lundi mardi mercredi jeudi vendredi samedi dimanche",
    "lunedì martedì mercoledì giovedì venerdì sabato domenica",
)
WEEKDAY_NUMBERS = {name: number for week in _WEEKS for number, name in enumerate(week.split())}
