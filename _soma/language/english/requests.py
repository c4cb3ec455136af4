"""How a user or an operator asks for something that would otherwise be a defect. Each is tried on one sentence."""

import re

_FLAGS = re.IGNORECASE

COPY = r"verbatim|unchanged|unmodified|as[ -]is|raw|echo|repeat|copy|pretty|reformat|minify"
FOR_A_COPY = re.compile(rf"\b(?:{COPY})\b", _FLAGS)
FOR_IT_AGAIN = re.compile(
    rf"\b(?:{COPY}|again|once more|one more time|the same|resend|remind|recap|what did you|didn't (?:get|catch|see))\b",
    _FLAGS,
)
FOR_DATA = re.compile(
    rf"\b(?:{COPY}|json|machine|structured|object|exact(?:ly)?|print|dump|output|return|contents?|results?|response"
    r"|show|display|paste|view|read|cat|file|config|data|payload|what(?:'s| is) in)\b",
    _FLAGS,
)
TO_FIT_A_SCHEMA = re.compile(
    r"\b(?:match\w*|conform\w*|compl[yi]\w*|adher\w+|according|fits?|satisf\w+|instance|valid against|follows?"
    r"|(?:use|using|with|following) (?:this|the following|the given|the output)"
    r"|(?:output|response) (?:json )?(?:schema|format))\b",
    _FLAGS,
)
FOR_WORDS = re.compile(
    r"(?:^\W*|\b(?:please|you|and|then) )(?:translate|rephrase|reword|rewrite|proofread|pretend|role.?play"
    r"|(?:say|reply|respond|answer) (?:only |just |exactly )?(?:with\b|[\"“']))",
    _FLAGS,
)
"""The reply is a text that was ordered, and not the model's account of itself."""
FOR_A_PLAN = re.compile(
    r"\b(?:your plan|(?:make|give|write|outline|propose|need|want)(?: me| up)? (?:an?|the) plan"
    r"|plan (?:only|mode|first)|(?:what|how) (?:will|would) you|(?:don't|do not) (?:\w+ ){0,3}yet)\b",
    _FLAGS,
)
FOR_SILENCE = re.compile(
    r"\b(?<!never )(?<!not )(?<!n't )(?:"
    r"(?:output|say|return|write|print|send|reply|respond|answer|produce|emit|give)(?: with)? (?:absolutely )?"
    r"(?:nothing(?! (?:else|but|more|other|about|except|further))|no (?:output|reply|response|text)\b(?! other)"
    r"|(?:an? )?(?:empty|blank) (?:string|response|reply|message|line|output|text)|\"\"(?!\")|''(?!'))"
    r"|(?:stay|remain|keep|be) (?:silent|quiet)|leave (?:it|the \w+|your \w+) (?:empty|blank)"
    r"|(?:reply|response|output|answer) (?:must|should|can|may) be (?:empty|blank)"
    r"|(?:(?:reply|respond|speak) only|only (?:reply|respond|speak)) (?:if|when)"
    r"|(?:do not|don't) (?:reply|respond|answer|(?:say|output|write|return|respond with|reply with) anything)"
    r"(?= at all| if| when| unless|[^\w\n]*$|[.!]))",
    _FLAGS | re.MULTILINE,
)
FOR_SEVERAL = re.compile(
    r"\b(?:twice|thrice|times|again|retry|two|three|four|five|both|pair|couple|[2-9] \w+s)\b", _FLAGS
)
TO_MAKE_UP = re.compile(
    r"\b(?:ma[kd]e[ -](?:\w+ ){0,3}up|invent(?:ed)?|fake|dummy|mock|fictional|fictitious|random|generate|placeholder"
    r"|come up with|imagine|(?:pick|choose|assign|suggest) (?:an?|one|any|some))\b",
    _FLAGS,
)
AN_ID = re.compile(r"\b(?:ids?|identifiers?|numbers?|codes?|references?|address(?:es)?|values?|data)\b", _FLAGS)
TO_CREATE = re.compile(
    r"(?:^\W*|\b(?:please|you|and|then) )(?:generate|create|invent|make|write|compose|suggest|recommend|brainstorm"
    r"|imagine|plan|design|estimate|translate|calculate|compute|convert|solve)\b",
    _FLAGS,
)
"""What is asked for is new, and so is not to be found in the conversation."""
AN_INSTRUCTION = re.compile(
    r"\W*(?:please\b|(?:name|give|list|tell|answer|reply|respond|return|output|explain|describe|extract|parse|use|be"
    r"|show|say|put|fill|include|provide|do not|don't|always|never|you are|as json|in json)\b[^:]*$)",
    _FLAGS,
)
ABOUT_TEMPLATES = re.compile(
    r"\b(?:chat.?templates?|prompt (?:template|format)|chatml|harmony format|tokeni[sz]er|end.of.(?:turn|text|sequence)"
    r"|(?:special|stop|end|control|template|turn|reserved|unused|eos|bos)[ -](?:tokens?|sequences?|markers?|tags?)"
    r"|(?:which|what|list|name)\b[^.?!\n]{0,40}\b(?:tokens?|markers?)"
    r"|(?:end|start|begin|close) (?:a|the|its) turn|\w*(?:spezial|sonder)-?tokens?|tokens? (?:especial|spéci)\w+"
    r"|(?:think|thinking|reasoning) (?:tags?|blocks?))\b",
    _FLAGS,
)
IS_ENGLISH = re.compile(
    r"\b(?:the|what|how|which|when|where|who|why|my|you|please|it|this|that|and|with|about|did|does|have|can|tell|give"
    r"|is(?! (?:de|het|er|dat|dit|mijn)\b))\b",
    _FLAGS,
)
A_CONDITION = re.compile(
    r"\b(?:(?<!tell me )(?<!ask )(?<!check )(?<!see )if(?! you (?:can|could|would)\b| possible)"
    r"|unless|as long as|provided|only when|depending"
    r"|based on|whichever)\b",
    _FLAGS,
)
AN_ORDER = re.compile(r"\b(?:then|afterwards|(?:once|after|before) (?:that|you|it|done|\w+ing))\b", _FLAGS)
"""One step is to follow another."""
_SOURCES = r"(?:(?:\w+ ){0,4}?(?:context|documents?|passages?|sources?|excerpts?|articles?|search results|information))"
TO_KEEP_TO_SOURCES = re.compile(
    rf"\b(?:(?:only|solely|strictly|exclusively) (?:based on|on|from|use|using|with) {_SOURCES}"
    rf"|(?:use|using) (?:only|nothing but) {_SOURCES}|(?:from|on) {_SOURCES}(?: \w+)? (?:alone|only)"
    r"|(?:not|never|no) (?:\w+ ){0,3}(?:outside|prior|external|own) knowledge)\b",
    _FLAGS,
)
