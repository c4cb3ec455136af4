"""The words in the names of tools and of their arguments."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


READS = _words(
    "get list search find read lookup look fetch query retrieve view describe show check inspect browse count grep glob"
    " ls cat calculate calculator compute think analyze validate verify can is has"
)
ACTS = _words(
    "send create delete remove update write edit set add cancel modify insert save submit publish deploy reserve"
    " reschedule forward notify pay buy restart reboot stop start enable disable toggle rename move replace apply patch"
    " put make assign approve grant revoke reset install kill purge erase mark close upload register invite exchange"
    " suspend resume connect disconnect rm mv"
)
MAY_BE_NOUNS = _words(
    "book order refund email mail sms message post schedule transfer charge purchase place checkout commit push merge"
    " record log store return ship print lock unlock backup import archive escalate run"
)
"""These act only in a name that has no other verb: `refund_order`, but not `order_get`."""
READINGS = _words("status details info history")
"""A name that has no verb and ends with one of these is of a tool that reads."""
GENERAL = _words("bash shell sh powershell exec execute terminal command cmd python repl interpreter sql http computer")
RUNNABLE = _words("command cmd script")
"""An argument of one of these names makes a tool general."""
CREATES = _words("create add new insert register write put save todo plan generate")

VARIES = _words(
    "poll wait sleep watch tail receive output log logs now time clock screenshot snapshot roll dice die random flip"
    " toss draw sample shuffle generate uuid next more scroll click press key step move increment pop undo back stdin"
    " toggle"
)
"""A call with one of these words gives or does something new each time."""

PATHS = _words("path file filename filepath")
RECIPIENTS = _words("to cc bcc recipient recipients email emails attendees participants phone")
IDS = _words("id ids uuid guid sku ref reference number numbers email")
PUBLIC = _words("model cve arxiv locale zone timezone region language line page port")
"""Things whose ids and numbers a model may know, or work out."""
CHOSEN_BY_CALLER = _words("run request session trace correlation idempotency operation client agent worker call")
"""Things whose id a caller makes up, to label its own work."""
