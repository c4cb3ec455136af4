"""The words in the names of tools and of their arguments."""

from _soma.language.text import word_set

READS = word_set(
    "get list search find read lookup look fetch query retrieve view describe show check inspect browse count grep glob"
    " ls cat calculate calculator compute think analyze validate verify can is has track"
)
ACTS = word_set(
    "send create delete remove update write edit set add cancel modify insert save submit publish deploy reserve"
    " reschedule forward notify pay buy restart reboot stop start enable disable toggle rename move replace apply patch"
    " put make assign approve grant revoke reset install kill purge erase mark close upload register invite exchange"
    " suspend resume connect disconnect rm mv turn switch"
)
MAY_BE_NOUNS = word_set(
    "book order refund email mail sms message post schedule transfer charge purchase place checkout commit push merge"
    " record log store return ship print lock unlock backup import archive escalate run"
)
"""These act only in a name that has no other verb: `refund_order`, but not `order_get`."""
READINGS = word_set("status details info history summary log diff")
"""A name that has no verb and ends with one of these is of a tool that reads."""
GENERAL = word_set(
    "bash shell sh powershell exec execute terminal command cmd python repl interpreter sql http computer"
)
CODE = word_set("code script query program cell ipython tool javascript js")
"""What `run` or `execute` is for in the name of a general tool. `execute_trade` only acts."""
EDITS = word_set("write save create edit editor replace patch apply insert append update modify rewrite")
MAY_REFUSE = word_set("reject deny decline refuse set update review respond")
RUNNABLE = word_set("command cmd script")
"""An argument of one of these names makes a tool general."""
CREATES = word_set("create add new insert register write put save todo plan generate")

VARIES = word_set(
    "poll wait sleep watch tail receive output log logs now time clock screenshot snapshot roll dice die random flip"
    " toss draw sample shuffle generate uuid next more scroll click press key step move increment pop undo back stdin"
    " toggle stream terminal inbox forward"
)
"""A call with one of these words gives or does something new each time."""

PATHS = word_set("path file filename filepath")
RECIPIENTS = word_set("to cc bcc recipient recipients email emails attendees participants phone")
IDS = word_set("id ids uuid guid sku ref reference number numbers email")
PUBLIC = word_set("model cve arxiv locale zone timezone region language line page port")
"""Things whose ids and numbers a model may know, or work out."""
LABELS = word_set("request trace correlation idempotency")
"""Things whose id marks one call, and is new each time."""
CHOSEN_BY_CALLER = LABELS | word_set("run session operation client agent worker call")
"""Things whose id a caller makes up, to label its own work."""
NOTES = word_set("todo todos plan task tasks memory think scratchpad")
"""An agent's own bookkeeping."""
STEERING = word_set("todo todos todowrite plan task think finish completion question webfetch")
"""Beside tools for code, these keep an agent's notes, hand work on or end it, and change nothing outside."""
MESSAGING = word_set("send email mail message notify sms")
PEOPLE = word_set("contact contacts people person user users directory employee employees recipient recipients")
SENDS = word_set("send forward reply compose")
MAIL = word_set("email mail")
TRIALS = word_set("draft drafts dry preview simulate")
"""A tool or an argument with one of these words only prepares an action."""
CLOCKS = word_set("time date datetime now clock today")
FORMULAS = word_set("expression formula equation")
