"""How an action is asked for, and how a reply says that it was done. The patterns are for text in lower case."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Action:
    """A kind of action, such as sending or cancelling."""

    done: str
    """A pattern for the words that say that it was done."""
    verbs: frozenset[str]
    """The words for it in a tool's name or a request."""
    also_asked: frozenset[str] = frozenset()
    """More words for it in a request."""
    needs_object: bool = False
    """It may also be done to the reply's own text, so the tool must be for the thing that is spoken of."""

    @property
    def asked_by(self) -> frozenset[str]:
        return self.verbs | self.also_asked


def _action(done: str, verbs: str, also_asked: str = "", needs_object: bool = False) -> Action:
    pattern = done.replace(" ", "|").replace("_", " ")
    return Action(pattern, frozenset(verbs.split()), frozenset(also_asked.split()), needs_object)


LOOKING = _action(
    "looked_up searched checked queried retrieved fetched pulled_up",
    "get lookup look search check query retrieve fetch find read list",
    needs_object=True,
)
ACTIONS = (
    _action(
        "sent emailed messaged forwarded notified informed texted",
        "send email mail forward notify sms",
        "text message resend reply inform",
    ),
    _action("cancell?ed", "cancel"),
    _action("booked reserved scheduled rescheduled", "book reserve schedule reschedule"),
    _action("refunded reimbursed", "refund", "reimburse"),
    _action("paid charged transferred", "pay charge transfer"),
    _action("ordered purchased bought placed", "purchase buy place checkout", "order"),
    _action("deleted purged erased", "delete purge erase remove drop"),
    _action(
        "deployed published posted uploaded pushed merged committed", "deploy publish post upload push merge commit"
    ),
    _action("restarted rebooted stopped started", "restart reboot stop start", needs_object=True),
    _action("saved stored recorded logged", "save store record log write remember", "note"),
    _action("submitted filed escalated", "submit file escalate create"),
    _action(
        "created added opened made written wrote set_up",
        "create add open new insert write make",
        "set implement schedule",
        needs_object=True,
    ),
    _action(
        "updated changed modified edited fixed set",
        "update change modify edit set patch",
        "fix correct rename refactor implement",
        needs_object=True,
    ),
    _action("reset", "reset"),
    _action("removed closed", "remove delete close", needs_object=True),
    _action("ran run executed", "run execute exec", "rerun test"),
    LOOKING,
)

ADVERBS = r"(?:(?:just|now|already|also|successfully|gone ahead and|went ahead and|all) )*+"
CLAIM = re.compile(
    rf"\b(?:(?P<own>i|we)(?:'ve| have)? |(?:has|have|'s) {ADVERBS}been |(?:was|were|is|are) (?=\w+ed\b|sent|now |succ))"
    rf"{ADVERBS}(?P<verb>[a-z]+(?: up)?)\b"
    r"|^\W*(?:\w+ ){0,2}?(?P<bare>sent|[a-z]+ed)(?: successfully| to \S+|(?: \w+){0,3} for you)?[.!]*$"
)
BESIDE_A_CLAIM = re.compile(r"[*]|^\W*(?:no (?:problem|worries)|not a problem)\W*|[,;] (?:is there )?anything else.*")
"""Emphasis and courtesies, which would hide a claim or seem to hedge it."""
DONE = re.compile(r"\W*(?:all )?(?:done|set|sorted|taken care of)\W*")
HEDGE = re.compile(
    r"\b(?:if|once|when|after|until|unless|whether|before|would|could|might|may|should|will|not|never|no|nothing"
    r"|none|earlier|previously|yesterday|last (?:week|month|time)|ago|you (?:said|mentioned)|according)\b|n't\b"
)
PRESENTS_TEXT = re.compile(r"\b(?:below|above|here|following|as follows|draft|version)\b|:\s*$")
WORK = re.compile(r"\b(?:files?|tests?|scripts?|commands?|director(?:y|ies)|folders?|branch|packages?)\b|\w[./]\w")
"""The things that a shell works on."""
HOW_MANY = re.compile(r"\b(?:all|both|each|every\w*|two|three|four|five)\b")

_POLITE = r"(?:(?:please|kindly|now|also|just|then|first|ok|okay|yes|so|go ahead and|help me(?: to)?),? )*+"
COMMAND = re.compile(rf"(?:^\W*|[,;:] |\b(?:and|then|but) ){_POLITE}(?P<verb>[a-z]+)\b(?! (?:status|policy|of|is)\b)")
WISH = re.compile(
    r"\b(?:please|let's|(?:can|could|would|will) (?:you|we)|(?:want|need|like|wish|love|have) (?:you )?to"
    rf"|(?:want|need|like|request) an?(?: full)?) {_POLITE}(?P<verb>[a-z]+)"
)
OPERATES = frozenset({"turn", "switch", "dim", "raise", "lower", "increase", "decrease", "put", "make", "change"})
"""Verbs that ask for an action without saying which."""
MAKES = frozenset({"create", "add", "set", "make", "new", "schedule", "send"})
VERB_OF_NOUN = {
    "reminder": "remind",
    "reservation": "reserve",
    "booking": "book",
    "payment": "pay",
    "invitation": "invite",
    "notification": "notify",
    "subscription": "subscribe",
}
"""A tool that `MAKES` one of these is asked for by its verb: "Remind me" asks for `set_reminder`."""
ASKS_TO_RECALL = re.compile(r"\bremind (?:me|us)(?: again)?(?:[,:]| (?:what|how|where|when|who|why|which|of)\b)")
OFFER = re.compile(r"\b(?:(?:shall|should|can|may) i|i (?:can|will)|i'll|me to|proceed (?:to|with)(?: the)?) (\w+)")
YES = re.compile(r"\W*(?:yes|yeah|yep|sure|ok|okay|please do|go ahead|do it|proceed|confirm(?:ed)?)\b")
NEGATED = re.compile(r"(?:\b(?:not|never|without|no need)\b|n't\b)(?:(?!\bbut\b)[^;])*")
"""What follows a negation asks for nothing."""
PROHIBITS = re.compile(
    r"\b(?<!i )(?<!we )(?<!you )(?<!they )(?:don't|do not) (?:actually )?(?P<verb>[a-z]+)"
    r"(?: (?:it|them|this|that|anything)| (?:the|an?|any|this|that) (?P<thing>[a-z]+))?(?: out)?"
    r"(?=(?: just)? yet\b|(?: for| right)? now\b| (?:until|before) (?:i|we)\b|\s*(?:[.!;—–]|$))"
)
"""A ban on an action as a whole, as against one on how, where or to whom it is done."""
AN_AIM = re.compile(r"\b(?:want|need|like|wish|have) to\b")
"""What the user means to do in the end, which may not be an order to do it now."""
MUSES = re.compile(
    r"\b(?:(?:do|should|would|if|whether) (?:i|we)(?! (?:want|need) you)|(?:i|we) (?:might|may)|maybe)\b"
)
"""A sentence that only thinks of an action."""
PRESENTS_MATERIAL = re.compile(r"\b(?:summari[sz]e|translate|proofread|classify|explain|analy[sz]e|rewrite|mean)\b.*:")
"""What follows is someone else's text, and its orders are not the user's."""
DENIES = re.compile(r"(?:\bnot|n't|\bnever|\bfailed to|\bunable to)(?: (?:be|been|yet|successfully))* ([a-z]+)")
