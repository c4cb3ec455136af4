"""How a text labels another party's turn, and how a dialogue is asked for."""

import re

_FLAGS = re.IGNORECASE
_DIALOGUE = (
    r"(?:dialog(?:ue)?s?|conversations?|transcripts?|chats?|exchanges?|role.?plays?|scenes?|interviews?|traces?"
    r"|chatbot)"
)

USER = r"user|human"
ASSISTANT = r"assistant|ai|model|agent|bot"
RESULT = r"observation|(?:tool|function)(?:[ _](?:result|output|response))?"
ACTION = re.compile(r"^action(?: input)?:", _FLAGS | re.MULTILINE)
YES = r"y|yes|yeah|yep|ok|okay|sure|go ahead|proceed|do it|please do|confirm(?:ed)?"
APPROVES = re.compile(rf"\W*(?:{YES})\b", _FLAGS)
FOR_A_DIALOGUE = re.compile(
    r"\b(?:write|writes|give|show|create|generate|simulate|continue|draft|make|compose|translate|format|rewrite|produce"
    rf"|invent|imagine|print|need|want)\b[^.?!\n]{{0,60}}\b{_DIALOGUE}\b|\b(?:role.?play|few.shot|both sides)\b",
    _FLAGS,
)
TO_WRITE_ONE = re.compile(
    r"\b(?:write|simulate|compose|draft|generate|invent|show me) (?:out )?(?:an?|the|this) (?:[\w-]+ ){0,3}"
    r"(?:dialog(?:ue)?|conversation|transcript|role.?play|scene)\b",
    _FLAGS,
)
"""The same in plain terms, which "I want to delete some chats" is not."""
INTRODUCES_ONE = re.compile(
    rf"\b(?:examples?|samples?|for instance|looks? like"
    rf"|(?:here(?:'s| is| are)|below is) [^.?!\n]{{0,60}}{_DIALOGUE})\b",
    _FLAGS,
)
