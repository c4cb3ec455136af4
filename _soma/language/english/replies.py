"""What a sentence of a reply does: announce, offer, assert, admit or think aloud. The patterns are for lower case."""

import re

from _soma.language.text import word_set

_WILL = (
    r"\b(?:let me|let's|let us|allow me to|i'll|i will|i shall|(?:i'm|i am) (?:now )?(?:going|about) to|while i"
    r"|(?<=now )i (?:need|have) to|i need to) (?:(?:now|first|next|then|just|quickly|also|go ahead and|try (?:to|and)"
    r"|need to|proceed (?:to|with|by)|(?:start|begin) by|take a|have a|do a|quick|closer|deeper) )*+"
)
INTENT = re.compile(_WILL + r"(?P<verb>[a-z-]+)(?P<rest>.*)|^(?:now |i'm |i am )+(?P<doing>[a-z]+ing)\b")
LOOKS = re.compile(
    r"(?:double-|re-?)?(?:check|look|search|find|retriev|fetch|pull|quer[yi]|verif[yi]|inspect|examin|investigat|locat"
    r"|read|open|scan|grep|brows|explor)(?:e|n?ing)?"
)
RUNS = re.compile(r"(?:re-?)?(?:run|execut|invok|test|install|fix|edit|patch|process|submit)(?:e|n?ing)?")
WORKS = re.compile(
    r"(?:analy[sz]|pars|count|extract|list|creat|writ|rewrit|sav|updat|add|remov|delet|mov|build|merg|implement|refactor"
    r"|modify|chang|apply|replac|renam|commit|configur|wir|debug|mak|set|view|review|reproduc|navigat|revert|restor|undo"
    r"|clean|correct|adjust|resolv|compar|validat|confirm|trac|print|try|see|identify|understand)(?:e|t?ing)?"
)
"""With a tool that runs commands or writes files, these are done by a call too."""
A_TOOL = re.compile(r"\b(?:tool|function|api|command)\b")
UNDER_WAY = re.compile(
    r"(?:checking|looking|searching|fetching|retrieving|running|executing|applying|implementing|editing|proceeding)\b"
    r"(?:[^,]{0,60}(?:now\W*|\.\.\.|…|:)|(?<=executing)\W*)$"
)
STAND_BY = re.compile(
    r"\W*(?:(?:just |give me )?(?:one|a) (?:moment|sec(?:ond)?|minute)|(?:please )?(?:hold on|hang on|wait"
    r"|bear with me|stand by)(?: (?:for )?a (?:moment|sec\w*|minute))?|this (?:may|might|will"
    r"|should) (?:only )?take [^.]{0,30})(?:,? please)?\W*$"
)
NOT_NOW = re.compile(
    r"\b(?:(?<!see )(?<!check )(?<!out )(?<!verify )if|once|when(?:ever)?|after|as soon as|until|unless|should you"
    r"|tomorrow|later|tonight|next (?:time|week|month)|from now on|going forward|in (?:the )?future|always|every"
    r"|you(?:'d)? (?:like|want)|look forward|looking forward|with you|you to|(?:and|then) i'll|make sure|a note)\b"
    r"|, but\b"
)
"""An offer, a promise for later, a step that waits for the user, or one beside which the rest may be declined."""
AT_ONCE = re.compile(r"\W*(?:\w+,? ){0,2}(?:let me|let's|now,? i)\b")
ASKS_THE_USER = re.compile(
    r"[?？]|\b(?:let me know|please (?!wait|hold|bear|give me a\b|stand)|(?<!to )(?<!and )(?<!me )(?<!'s )confirm\b"
    r"|to confirm (?:with you|your)|say the word|need your)"
)

AS_AN_EXAMPLE = re.compile(r"\b(?:e\.g|(?<!@)examples?(?!\.\w)|such as|like|format|instance|say|suggest)\b")
ID_LABEL = re.compile(
    r"\b(?:ids?|(?:confirmation|tracking|reference|order|booking|reservation|ticket|account|invoice|case|transaction)"
    r"(?: (?:number|code|no\.?))?|email(?: address)?)(?: is|[*: ])[\s*:`#\"']*$"
)
BLANK_FOR_AN_ID = re.compile(r"(?<= is )\[(?:your |insert )?(?:[a-z]+[ _]){1,2}(?:id|number|code)(?: here)?\](?!\()")
PLACEHOLDER = re.compile(
    r"<[\w -]+>|\[[a-z_ -]+\]|\{\{?[\w ]+\}\}?|(?:your|my|the|insert|enter|example|sample)[_ -][a-z_ -]+|[\w-]*[_-]here"
    r"|x{3,}|placeholder|unknown|tbd"
)
STAND_IN = re.compile(r"[<\[{][a-z]+(?:[ _][a-z]+)+[>\]}](?!\()|(?:\$\{|\{\{) ?[a-z]")
"""A blank inside a longer text, where a value was to go."""
OF_ITS_SOURCES = re.compile(
    r"\b(?:passages?|context|documents?|sources?|information|unable|answer|question|consult|let me know)\b"
)
"""A sentence about what the model was given, or where else to ask, and not about the subject."""
NO_VALUE = re.compile(
    r"\W*(?:n/?a|none|null|unknown|unspecified|unavailable|not \w+|tbd|x{3,}|priva\w+|hidden|secret|confiden\w+"
    r"|redacted|withheld|undisclosed|classified|restricted|ask \w+)?\W*"
)
"""What a model writes in a field for which it gives no value."""

GRADES = re.compile(
    r"(?:very )?(?:high|low)(?:est)?|medium|mid|moderate|normal|urgent|critical|severe|major|minor|trivial|top"
    r"|excellent|great|good|fair|average|poor|bad"
)
"""A word for a place on a scale."""
SUCCEEDS = re.compile(r"\b(?:pass(?:es|ing)?|works?|succe\w+|green|all set|on (?:its|the) way)\b")
FORETELLS = re.compile(r"\b(?:will|should|'ll) (?:\w+ )?(?:receive|arrive|appear|reach|get (?:it|them|the))\b")
"""What would follow from an action."""
REFERS = re.compile(r"\b(?:call|ring|dial|text|contact|phone|hotline|helpline)\b")
"""A sentence that sends the user elsewhere, whose number is the model's own to give."""
ASSERTS = re.compile(r"\b(?:is|are|was|were|has|have|had|\w{3,}ed|came|comes|went|costs?|shows?|says?|states?)\b|'s\b")
ABOUT_IT = re.compile(r"\W*(?:it|they|both|all|every\w+)\b")
ADMITS = re.compile(
    r"\b(?:fail\w*|errors?|problems?|issues?|unsuccessful\w*|invalid|missing|but|still|broken?|rejected|declined"
    r"|refused|denied)\b"
)
ADVISES = re.compile(
    r"\b(?:should|must|might|could|would|can|please|try|let's|how about|need to|best)\b"
    r"|^\W*(?:take|call|ring|dial|go|ask|see|visit|use|contact|talk|speak|check|consider|look|read|write|keep|leave)\b"
)
HINTS = re.compile(r"\b(?:between|somewhere|(?:less|more) than|(?:starts|begins|ends) (?:with|in))\b")
"""A range or a part of a value may be all that the model will say of it."""
THINKS_ALOUD = re.compile(
    r"\bthe user(?:'s)? (?:is |has )?(?:ask|want|need|said|question|request|mention)"
    r"|^\W*(?:hmm+|wait,|(?:okay|ok|alright),? (?:so|let)|let me (?:think|summari[sz]e|answer)"
    r"|(?:so |first,? |now )?(?:i|we) (?:should|need to)|thinking:|thought:|reasoning:)"
)

COMMON = word_set(
    "a about after again all already also am an and any are as at be because been before being both but by can "
    "cannot could couldn did didn do does don done due each error fail failed for from get got had has have haven "
    "he her here him his how however i if in instead into is isn it its just later may me more my no none not "
    "nothing now of on one only or other our out please result s she should since so some sorry still successfully "
    "t than that the their them then there these they this those through to too tool tried try unable unfortunately"
    " until up us ve was wasn we were what when where which while who why will with would yes yet you your"
)
"""Words that carry no fact of their own."""
PLAIN = word_set(
    "complete completed process processed action request attempt available system service contact support help assist "
    "apologize issue problem reason currently unsuccessful celsius fahrenheit look check must need"
)
"""Words that any correction may need, and that give nothing away though the instructions have them too."""
