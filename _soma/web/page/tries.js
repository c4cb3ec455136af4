// Each try of a request, in order: soma's note, what the model wrote, its findings, and what became of it.
"use strict";

const STAGES = {
  target: "The target's draft",
  retry: "A new draft from the target",
  repair: "A repair by the transform",
  escalate: "A draft from the stronger model",
};

function triesOf(request) {
  const { tries } = request;
  const hasChoices = tries.some((one) => one.position > 0);
  const items = tries.map((one, place) => {
    const earlier = tries.slice(0, place).filter(({ position }) => position === one.position);
    const title = joined(hasChoices && `Choice ${one.position + 1}`, `Try ${earlier.length + 1}`, STAGES[one.stage]);
    const [fate, tone] = fateOf(one, request);
    const codes = [
      ...one.findings.map((code) => explained(code, "defective", one)),
      ...one.reasons.map((code) => explained(code, "unchecked", {})),
    ];
    const draft = earlier.findLast(({ stage, came }) => came && stage !== "repair");
    return h(
      "li",
      { tabindex: 0, "data-tone": tone },
      h("div.heading", h("h4", title), h("span.badge", fate)),
      noteOf(one),
      one.text !== undefined && textOf(one, draft),
      codes.length > 0 && h("dl.codes", codes),
    );
  });
  return titled("Each try", h("ol#tries", items));
}

function fateOf({ stage, came, taken, findings }, { error, outcome, tries }) {
  if (!came) return ["skipped or failed", "skipped"];
  if (!taken) return ["not taken", "defective"];
  if (error) return ["not delivered", "error"];
  if (outcome === "declined") return ["taken: a decline stands", "declined"];
  if (stage === "target") return tries.length > 1 ? ["kept: no try did better", "unchecked"] : ["kept", "pass"];
  return [findings.length ? "taken, despite its findings" : "taken: no check faulted it", "pass"];
}

function noteOf({ stage, note, had_note, came }) {
  if (note) return h("div.told", h("h3", "soma's note to the model"), h("pre", note));
  if (had_note) return h("p.dim", "soma sent the model a note, which was not kept.");
  return came && ["retry", "escalate"].includes(stage) && h("p.dim", "The request was sent with no note.");
}

// A repair is marked against the draft that it set out to better.
function textOf({ stage, text }, draft) {
  const sides = stage === "repair" && diff(draft.text, text);
  return sides ? sideBySide(["Before", "After"], sides) : h("pre", text);
}
