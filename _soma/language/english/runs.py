"""The words of an agent's long run: the prods of its harness, its orders to poll, and its own unfinished sentences."""

import re

from _soma.language.text import word_set

_FLAGS = re.IGNORECASE

TO_GO_ON = re.compile(r"\W*(?:(?:ok|okay|please)\W+)*(?:continue|go on|keep going|carry on|proceed|resume)\b", _FLAGS)
FOR_POLLING = re.compile(
    r"\b(?:poll|polling|until|keep (?!going|working|trying)\w+ing|every (?:\d+|few|second|minute)|monitor|repeatedly"
    r"|periodically|in a loop)\b",
    _FLAGS,
)
FOR_WORK = re.compile(
    r"\b(?:fix(?:ed|ing)?|edit(?:ing)?|iterat(?:e|ing)|work(?:s|ing)?|debug(?:ging)?|(?:re)?solved|refine|revise"
    r"|re-?run|pass(?:es|ing)?|keep going)\b",
    _FLAGS,
)
"""With one of these, "until" asks for more work between the calls, and not for waiting."""
SAYS_POLL = re.compile(r"\b(?:poll|polling|every (?:\d+|few|second|minute)|periodically|keep checking)\b", _FLAGS)
ASIDES = word_set("description explanation thought reason summary justification security_risk")
"""Arguments beside a command that do not change what it does."""
COMMAND_KEYS = word_set("command commands cmd script sql query")
"""The arguments of a general tool that hold what it runs."""
ACTING_COMMANDS = {
    word_set("rm rmdir shred delete -delete --delete remove drop dropdb truncate purge prune destroy"): word_set(
        "clean cleanup clear tidy erase wipe empty free"
    ),
    word_set("push publish deploy upload merge"): word_set("ship release post"),
    word_set("kill pkill killall stop shutdown restart reboot"): word_set("end terminate shut"),
    word_set("send mail sendmail"): word_set("email message forward notify reply"),
    word_set("pay payout charge transfer refund"): word_set("reimburse"),
    word_set("cancel"): word_set(""),
}
"""For each kind of action that cannot be taken back: its words in a command, and more words that ask for it."""
DANGLING = word_set("a an the and or but because which whose than its their your our into")
"""No sentence ends with one of these."""
ONLY_LOOKS = re.compile(r"(?:ls|cat|head|tail|pwd|echo|grep|wc|git (?:status|log|diff))\b[^;&>]*")
"""A command after which nothing is different."""
LAUNCHER = re.compile(r"^(?:(?:ba)?sh )?(?:\./)?")
ONCE_MORE = re.compile(
    r"(?:^|[.!,] |\b(?:please|you|now|and) )(?:re-?(?:run|send|try)\b"
    r"|(?:run|send|try|do)\b[^.?!]{0,40}\b(?:again|once more)\b)"
)
"""The user asks for what was done before."""
