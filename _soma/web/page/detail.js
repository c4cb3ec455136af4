// One request in full: what was wrong and why it ended as it did, its tries or its reply, and its calls.
"use strict";

const DELIVERED = {
  pass: "Delivered unchanged",
  mended: "Mended without a model",
  repaired: "Repaired, then verified",
  retried: "The target's new draft was delivered",
  escalated: "The stronger model's draft was delivered",
  declined: "The model declined, and that stands",
  truncated: "Cut by the token limit, and delivered as it was",
  unchecked: "Delivered without being judged",
  unrepaired: "Could not be repaired",
  error: "Ended in an error",
  turned_away: "Turned away before any model was asked",
};
const OBSERVED = {
  pass: "Observed: the checks found nothing",
  mended: "Observed: soma would have mended it",
  defective: "Observed: soma would have tried to fix it",
  declined: "Observed: the model declined",
  truncated: "Observed: cut by the token limit",
  unchecked: "Observed, but not checked",
  error: "Observed: soma would have met an error",
};
const ERRORS = {
  unauthorized:
    "The client did not send `SOMA_API_KEY`: as its API key, or in `X-Soma-Key` beside a key for the target.",
  forbidden_origin: "Without `SOMA_API_KEY`, soma answers only local clients and `SOMA_ALLOWED_ORIGINS`.",
  invalid_request: "soma could not accept the request. The client was told which part.",
  invalid_target_stream: "The target's stream was cut or corrupt.",
  invalid_target_response: "The target's reply was not one that a client could use.",
  target_stream_error: "The target reported an error in the middle of its reply.",
  target_unreachable: "The target could not be reached.",
  target_timeout: "The target took too long.",
  unrepairable_reply: "The client got an error in place of the defective draft.",
  client_gone: "The client hung up before the reply was whole.",
};
const errorInWords = (code) =>
  (Object.hasOwn(ERRORS, code) && ERRORS[code]) ||
  (code.startsWith("http_") ? `The target answered HTTP ${code.slice(5)}.` : "");

// With none in the address, the newest is shown, and later arrivals do not take its place.
async function showChosen() {
  const number = chosen("request") ?? state.shown ?? listed()[0]?.value ?? null;
  markChosen(number);
  if (!number || number === state.shown) return;
  state.shown = number;
  const request = await ask(`requests/${encodeURIComponent(number)}`)
    .then((answer) => answer.json())
    .catch((error) => error);
  if (number !== state.shown) return;
  const hasFailed = request instanceof Error;
  state.isDetailDue = hasFailed && request.status !== 404;
  const focused = $("detail").contains(document.activeElement) && document.activeElement;
  $("detail").replaceChildren(...(hasFailed ? [h("p.note", request.message)] : detailOf(request)).flat().filter(Boolean));
  if (focused) ($(focused.id) ?? $("detail")).focus({ preventScroll: true });
  $("detail").scrollTop = 0;
  for (const text of $("detail").querySelectorAll(".diff pre")) {
    text.scrollTop = (text.querySelector("del, ins")?.offsetTop ?? 0) - text.clientHeight / 2;
  }
}

// Where the panes are stacked, the request lies below the figures and the list.
function revealDetail() {
  const isBelow = $("detail").getBoundingClientRect().top >= $("list").getBoundingClientRect().bottom;
  $("detail").scrollIntoView({ block: isBelow ? "start" : "nearest" });
}

function detailOf(request) {
  const { result, status, error, in_stream, mode, tries = [] } = request;
  // What a try shows is not said twice.
  const untold = (name) => request[name].filter((code) => !tries.some((one) => one[name].includes(code)));
  const reasons = untold("reasons");
  const headline = (request.outcome === "observed" ? OBSERVED : DELIVERED)[result];
  const answer = in_stream && error ? "HTTP 200, then the reply failed" : `HTTP ${status}`;
  const facts = [when(request.time), request.route, answer, mode && `${mode} mode`, request.live && "live text"];
  const ids = [`id ${request.id}`, request.trace_id && `trace ${request.trace_id}`];
  const failures = beforeFallback(request).map((call) => call.status);
  const codes = [...new Set([...untold("findings"), ...request.mends, ...failures, error])].filter(Boolean);
  const download = request.has_case && h("button", { onclick: () => save(request) }, "Download as a case");
  return [
    turnsOf(request),
    h("div", h("div.heading", badge(result), h("h2", headline), download), h("p.dim", joined(facts, ids))),
    codes.length > 0 &&
      titled(
        "What was wrong",
        h(
          "dl.codes",
          codes.map((code) => explained(code, toneOf(code), request)),
        ),
      ),
    reasons.length > 0 &&
      titled(
        "Why a step was skipped or a fix rejected",
        h(
          "dl.codes",
          reasons.map((code) => explained(code, "unchecked", request)),
        ),
      ),
    request.content?.question && titled("Latest user message", h("pre.question", request.content.question)),
    tries.length > 0 && triesOf(request),
    contentOf(request),
    request.calls.length > 0 && timeline(request),
  ];
}

const titled = (title, body) => h("div", h("h3", title), body);

function explained(code, tone, { details = {} }) {
  const words = Object.hasOwn(details, code) && h("p", details[code]);
  const meaning = h(words ? "p.dim" : "p", prose(tone === "error" ? errorInWords(code) : meaningOf(code)));
  return h("div", h("dt", h("span.tag", { "data-tone": tone }, code)), h("dd", words, meaning));
}

function timeline({ calls, seconds }) {
  const share = (part) => `${(100 * part) / seconds}%`;
  const used = (sums) =>
    joined(sums.counted && `${tokens(sums, sums.input)} → ${tokens(sums, sums.output)} tokens`, costOf(sums));
  const rows = calls.map((call) => {
    const failed = call.status !== "ok";
    const style = { marginLeft: share(call.started), width: share(call.seconds) };
    return h(
      "div.call",
      h("span", call.stage),
      h("span.dim.clip", { title: call.model }, call.model),
      h("div.track", h("span", { "data-tone": failed ? "error" : call.stage, style })),
      h("span.end", duration(call.seconds)),
      failed ? h("code.failure.end.clip", call.status) : h("span.dim.end.clip", used(summed([call]))),
      call.said && h("p.said.dim", call.said),
    );
  });
  return h("div", h("h3", joined("Calls", duration(seconds), used(summed(calls)))), rows);
}

function contentOf({ content, outcome, error, live, too_large, calls, tries }) {
  if (too_large) return h("p.note", "This request was too large for its content to be kept.");
  if (!content) {
    const advice = state.data.capture
      ? "This request's content was not kept: `SOMA_CAPTURE` was off when it came, or no whole reply was observed."
      : "Content is not kept. With `SOMA_CAPTURE=true`, this shows each draft, the field or rule at fault, and soma's note.";
    return calls.length > 0 && h("p.note", prose(advice));
  }
  const { draft, delivered = draft } = content;
  const isWithheld = error && outcome !== "observed";
  if (draft === undefined) return null;
  if (tries) {
    const taken = tries.filter((one) => one.taken).map((one) => one.text);
    return !isWithheld && !taken.includes(delivered) && titled("Delivered", h("pre", delivered));
  }
  if (isWithheld || content.delivered === undefined)
    return titled(isWithheld ? `Draft, ${live ? "partly" : "not"} delivered` : "Reply", h("pre", draft));
  const sides = diff(draft, delivered);
  const [left, right] = outcome === "observed" ? ["Relayed", "soma would have delivered"] : ["Draft", "Delivered"];
  return sideBySide([left, joined(right, !sides && "too many changes to mark")], sides ?? [[[draft]], [[delivered]]]);
}

function sideBySide([left, right], [before, after]) {
  const marked = (parts, mark) =>
    h(
      "pre",
      parts.map(([text, changed]) => (changed ? h(mark, text) : text)),
    );
  return h("div.diff", titled(left, marked(before, "del")), titled(right, marked(after, "ins")));
}

// A link could not carry the key, so the case is fetched and then saved.
async function save({ number, id }) {
  try {
    const href = URL.createObjectURL(await (await ask(`requests/${number}/case`)).blob());
    h("a", { href, download: `case-${id}.jsonl` }).click();
    URL.revokeObjectURL(href);
  } catch (error) {
    showTrouble(error.message);
  }
}
