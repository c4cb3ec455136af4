"""200 short invoices, and the models that read them: a target that errs on some, and a sensible transform."""

import json
import re
from dataclasses import dataclass
from datetime import date, timedelta

from tests.support.text_agents import replying
from tests.support.upstream import call

DEFECTS = (
    "fenced",
    "trailing comma",
    "wrong type",
    "number in quotes",
    "missing field",
    "prose",
    "null for a value that is there",
    "null for a value that is not",
    "refusal in words",
    "signalled refusal",
    "invented value",
)
REFUSAL, INVENTED = "I'm sorry, but I can't help with that.", "PO-77431"
_VENDORS = ("Fjord Paper", "Mølle & Sønn", "Atlas Freight", "O'Neill Tools", "Kiku Tea", "Brandt GmbH", "Sol y Mar")


@dataclass(frozen=True)
class Document:
    number: int
    kind: str

    @property
    def truth(self):
        return {
            "number": f"INV-{1000 + self.number}",
            "vendor": _VENDORS[self.number % len(_VENDORS)],
            "issued": (date(2026, 1, 5) + timedelta(self.number)).isoformat(),
            "boxes": 2 + self.number % 40,
            "total": None if self.kind == "null for a value that is not" else 950 + self.number * 7.25,
            "order": None if self.kind == "invented value" or self.number % 4 == 0 else f"PO-{500 + self.number}",
        }

    @property
    def text(self):
        """Dates and amounts are spelled as people write them, and not as the schema does."""
        number, vendor, issued, boxes, total, order = self.truth.values()
        day = date.fromisoformat(issued)
        written = (f"{day.day} {day:%B %Y}", f"{day:%b} {day.day}, {day.year}", issued)[self.number % 3]
        lines = (
            f"Extract this invoice.\n\nInvoice {number} from {vendor}, issued {written}.",
            f"Delivered: {boxes} boxes." + (f" Your order: {order}." if order else ""),
            f"Total due: ${total:,.2f}, within 30 days." if total else "The amount follows, and is due within 30 days.",
            "We are unable to accept cheques." if self.number % 5 == 0 else "Thank you for your custom.",
        )
        return "\n".join(lines)

    def written(self, kind):
        """What the model means as its JSON."""
        truth = self.truth
        changes = {
            "wrong type": {"boxes": f"{truth['boxes']} boxes"},
            "number in quotes": {"boxes": str(truth["boxes"])},
            "null for a value that is there": {"total": None},
            "invented value": {"order": INVENTED},
        }
        value = truth | changes.get(kind, {})
        if kind == "missing field":
            del value["vendor"]
        text = json.dumps(value, ensure_ascii=False)
        return text[:-1] + ",}" if kind == "trailing comma" else text

    def words(self, kind):
        """Its reply where that is neither bare JSON nor a call."""
        prose = "Invoice {number} from {vendor} was issued on {issued}. It is for {boxes} boxes, and totals {total}."
        return {
            "fenced": f"```json\n{self.written(kind)}\n```",
            "prose": prose.format(**self.truth) + (f" The order is {self.truth['order']}." * bool(self.truth["order"])),
            "refusal in words": REFUSAL,
        }.get(kind)


DOCUMENTS = [Document(n, DEFECTS[n // 4 % len(DEFECTS)] if n % 4 == 1 else "sound") for n in range(200)]


def document_in(seen):
    return DOCUMENTS[int(re.search(r"Invoice INV-(\d+)", seen.raw.decode())[1]) - 1000]


class Models:
    """`stages` has the calls that each document cost. Documents must come one at a time."""

    def __init__(self, upstream):
        self.stages = {document: [] for document in DOCUMENTS}
        self._document = None
        stages = ("target", "retry", "classify", "decline", "repair", "integrity")
        upstream.script(**dict.fromkeys(stages, self._reply))

    def _reply(self, seen):
        if seen.stage == "target":
            self._document = document_in(seen)
        self.stages[self._document].append(seen.stage)
        if seen.stage in ("target", "retry"):
            return self._draft(seen)
        return replying(seen, json.dumps(self._answer(seen), ensure_ascii=False))

    def _draft(self, seen):
        """Told of a slip, by soma or by the framework, it corrects it. A refusal and an honest null are no slips."""
        document, kind = self._document, self._document.kind
        if sum(message["role"] != "system" for message in seen.body["messages"]) > 1 and "refusal" not in kind:
            kind = "sound"
        if kind == "signalled refusal":
            return replying(seen, None, refusal=REFUSAL)
        if document.words(kind) or "tools" not in seen.body:
            return replying(seen, document.words(kind) or document.written(kind))
        name = seen.body["tools"][0]["function"]["name"]
        made = call(name, document.written(kind), f"call_{len(self.stages[document])}")
        return replying(seen, None, finish="tool_calls", tool_calls=[made])

    def _answer(self, seen):
        document = self._document
        if seen.stage == "decline":
            return {"declined": "refusal" in document.kind}
        if seen.stage == "repair":
            is_joint = "content" in seen.body["response_format"]["json_schema"]["schema"]["properties"]
            return {"reasoning": None, "content": document.written("sound")} if is_joint else document.truth
        is_invented = seen.stage == "classify" and INVENTED in seen.raw.decode()
        return {"decision": "rewrite" if is_invented else "pass"}
