// The totals, the chart, the two tables and the controls that are made from them.
"use strict";

const FIXED = ["mended", "repaired", "retried", "escalated"];

// Requests that soma only observed are counted apart from those that it acted on.
function shares({ requests, results, observed }) {
  const among = (counts, names) => total(names.map((name) => counts[name]));
  const watched = total(Object.values(observed));
  const handled = requests - watched;
  return {
    watched,
    handled,
    checked: handled - among(results, ["error"]) + among(observed, ["error"]),
    fellBack: among(results, ["fell_back"]),
    fixed: among(results, FIXED) - among(observed, FIXED),
    wouldChange: among(observed, ["mended", "defective"]),
    failed: among(results, ["unrepaired", "error"]),
  };
}

const isTarget = (model) => model.requests > 0 || shares(model).fellBack > 0;

function showFigures(data) {
  showScope(data);
  showTotals(data);
  showChart(data.totals.chart);
  showFindings(data.totals);
  showFilters(data.totals.matching);
  showModels(data.models);
  showAbout(data);
}

function showScope({ periods, keep_seconds, models }) {
  const period = chosen("period") ?? "day";
  const lengths = Object.values(periods);
  const offered = Object.keys(periods).filter(
    (name, place) => name === period || !(lengths[place - 1] >= keep_seconds),
  );
  const button = (name) => h("button", { "aria-pressed": name === period, onclick: () => go({ period: name }) }, name);
  fill("periods", offered.map(button));
  const names = new Set([...models.filter(isTarget).map((model) => model.model), chosen("model")]);
  const option = (name) =>
    h("option", { value: JSON.stringify(name) }, name === null ? "All models" : name || "(no model)");
  fill("model", [null, ...[...names].filter((name) => name !== null).sort()].map(option));
  $("model").value = JSON.stringify(chosen("model"));
}

function showTotals({ totals, mode }) {
  const { requests, calls, counted, priced, input, output, estimate, estimate_usd, observed, results } = totals;
  const { watched, handled, checked, fixed, wouldChange, failed, fellBack } = shares(totals);
  const figure = (id, name, value, ...notes) =>
    h(
      "div",
      { id },
      h("dt", name),
      h(
        "dd",
        h("b", value || NOTHING),
        notes.map((note) => note && h("span.dim", note)),
      ),
    );
  const without = (reporting, what) => reporting < calls && `${plural(calls - reporting, "call")} had no ${what}`;
  const escalation = (id, name, part, all, ...notes) =>
    part.requests > 0 &&
    figure(
      id,
      name,
      percent(part.requests, all),
      joined(`${whole(part.requests)} of ${whole(all)}`, notes),
      joined(part.counted && `${tokens(part, part.input + part.output)} tokens`, costOf(part)),
    );
  const observes = watched > 0 || (!handled && mode === "observe");
  fill(
    "totals",
    figure(
      "all",
      "Requests",
      whole(requests),
      plural(calls, "model call"),
      results.turned_away && `${whole(results.turned_away)} more turned away`,
      fellBack && `${whole(fellBack)} more failed here and fell back`,
    ),
    observes &&
      figure(
        "would-change",
        "Would be changed",
        percent(wouldChange, watched),
        `${whole(wouldChange)} of ${whole(watched)} observed`,
        wouldChange && `${whole(observed.mended ?? 0)} mendable, ${whole(observed.defective ?? 0)} defective`,
      ),
    (handled > 0 || !observes) &&
      figure("fixed", "Fixed", percent(fixed, checked), `${whole(fixed)} of ${whole(checked)} checked`),
    escalation("would-escalate", "Would be escalated, at most", totals.would_escalate, watched),
    escalation("escalated", "Escalated", totals.escalated, handled, `${whole(results.escalated ?? 0)} fixed`),
    figure("failed", "Unrepaired or failed", percent(failed, requests), `${whole(failed)} of ${whole(requests)}`),
    figure(
      "tokens",
      "Tokens",
      tokens(totals, input + output),
      counted && `${compact(input)} in, ${compact(output)} out`,
      without(counted, "count"),
    ),
    figure(
      "cost",
      estimate ? "Cost (¤: SOMA_PRICES' currency)" : "Cost, in US dollars",
      costOf(totals),
      (estimate || estimate_usd) && `${amounts(estimate_usd, estimate)} of it estimated`,
      without(priced, "price"),
    ),
  );
}

function showChart({ start, step, bars }) {
  const shown = RESULTS.filter((result) => !chosenResults().length || chosenResults().includes(result));
  const heights = bars.map((bar) => total(shown.map((result) => bar[result])));
  const peak = Math.max(...heights);
  // A day's bar runs from midnight UTC, and is named for that day.
  const format = step >= 86400 ? "utcDay" : step > 60 ? "dayAndMinute" : "minute";
  const label = (place) => when(start + place * step, format);
  const column = (bar, place) => {
    const results = shown.filter((result) => bar[result]);
    const title = joined(
      label(place),
      results.map((result) => `${whole(bar[result])} ${named(result)}`),
    );
    const piece = (result) => h("span", { "data-tone": result, style: { height: `${(100 * bar[result]) / peak}%` } });
    return h("div", { title }, results.map(piece));
  };
  fill("chart", bars.map(column));
  fill(
    "axis",
    [0, 0.5, 1].map((part) => h("span", label(Math.round(part * (bars.length - 1))))),
  );
  const span = { 60: "a minute", 1800: "half an hour", 10800: "3 hours", 86400: "a day" }[step];
  fill("peak", peak && `at most ${whole(peak)} in ${span}`);
}

function showFindings({ findings, requests }) {
  const size = (finding) => total(Object.values(finding.results));
  const most = Math.max(...findings.map(size));
  const row = (finding) => {
    const { code } = finding;
    const { handled, fixed } = shares(finding);
    const title = meaningOf(code).replaceAll("`", "");
    return h(
      "button",
      { title, "aria-pressed": chosen("finding") === code, onclick: () => toggle("finding", code) },
      h("code.clip", code),
      h("div.track", h("span", { "data-tone": toneOf(code), style: { width: `${(100 * size(finding)) / most}%` } })),
      h("span.end", whole(size(finding))),
      h("span.dim.end", finding.requests ? percent(finding.requests, requests) : NOTHING),
      h("span.dim.end", handled ? whole(fixed) : NOTHING),
    );
  };
  const rows = findings.toSorted((a, b) => size(b) - size(a) || a.code.localeCompare(b.code)).map(row);
  fill("findings", rows.length ? rows : h("p.blank.dim", "No finding, mend or error in this period."));
}

function toneOf(code) {
  return Object.hasOwn(state.data.meanings.mends, code) ? "mended" : meaningOf(code) ? "defective" : "error";
}

function showFilters(counts) {
  const chip = (text, count, attributes) => h("button", attributes, text, h("span", count));
  const ofResult = (result) => {
    const attributes = { id: `only-${result}`, "data-tone": result, "aria-pressed": chosenResults().includes(result) };
    return chip(named(result), whole(counts[result] ?? 0), { ...attributes, onclick: () => toggleResult(result) });
  };
  const all = { "aria-pressed": !chosenResults().length, onclick: () => go({ result: null }) };
  const finding = { "aria-pressed": true, title: "Remove this filter", onclick: () => go({ finding: null }) };
  fill(
    "results",
    chip("All", whole(total(Object.values(counts))), all),
    RESULTS.filter((result) => counts[result] || chosenResults().includes(result)).map(ofResult),
    chosen("finding") && chip(chosen("finding"), "✕", finding),
  );
}

function showModels(models) {
  const used = models.filter((model) => model.calls).toSorted((a, b) => b.requests - a.requests || b.calls - a.calls);
  const has = (part) => used.some((model) => shares(model)[part]);
  const share = (part, of) => (model) => percent(shares(model)[part], of ? shares(model)[of] : model.requests);
  const columns = [
    ["Requests", (model) => model.requests && whole(model.requests)],
    has("watched") && ["Would be changed", share("wouldChange", "watched")],
    has("handled") && ["Fixed", share("fixed", "checked")],
    has("fellBack") && ["Fell back", (model) => whole(shares(model).fellBack)],
    ["Unrepaired or failed", share("failed")],
    ["Calls", (model) => whole(model.calls)],
    ["Failed calls", (model) => whole(model.failed)],
    ["Mean call", (model) => duration(model.seconds / model.calls)],
    ["Tokens in", (model) => tokens(model, model.input)],
    ["Tokens out", (model) => tokens(model, model.output)],
    ["Cost", costOf],
  ].filter(Boolean);
  const row = (model) => {
    const name = model.model || "(no model)";
    const choice = {
      title: name,
      "aria-pressed": chosen("model") === model.model,
      onclick: () => toggle("model", model.model),
    };
    const head = isTarget(model) ? h("button.clip", choice, name) : h("div.clip", { title: name }, name);
    return h(
      "tr",
      h("td", head),
      columns.map(([, figure]) => h("td", figure(model) || NOTHING)),
    );
  };
  $("by-model").hidden = used.length === 0;
  fill(
    "columns",
    h("th", "Model"),
    columns.map(([title]) => h("th", title)),
  );
  fill("models", used.map(row));
}

function showAbout({ mode, worker, workers, started, version, capture, history_days }) {
  $("partial").hidden = workers === 1 || history_days > 0;
  fill("partial", prose(`This is only worker ${worker} of ${workers}. Set \`SOMA_HISTORY_DAYS\` to see them all.`));
  const history = history_days
    ? `history stored for ${plural(history_days, "day")}`
    : "history in memory, until a restart";
  fill("about", joined(`${mode} mode`, history, `figures since ${when(started, "dayAndMinute")}`, `v${version}`));
  const kept = "SOMA_CAPTURE is on: requests and replies are kept, for anyone who can open this page.";
  const earlier = history_days ? " Any that were captured earlier stay until they expire." : "";
  fill("privacy", capture ? kept : `SOMA_CAPTURE is off: new questions and replies are not kept.${earlier}`);
}
