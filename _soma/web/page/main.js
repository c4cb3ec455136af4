// Asks soma for its figures and for what is new, and says so when it cannot.
"use strict";

const POLL_MS = 2000;
const PATIENCE_MS = 5000;
const TYPING_MS = 200;
const KEY = "soma-key";

// `loads` counts the changes of filter, so that a slow answer to an earlier one is ignored.
// `isDetailDue`: the chosen request could not be fetched, and is asked for again once soma answers.
const state = { data: null, cursor: null, loads: 0, shown: null, live: true, pressed: false, typing: 0, isDetailDue: false };

async function ask(path) {
  const key = sessionStorage.getItem(KEY);
  const options = { headers: key ? { "X-Soma-Key": key } : {}, signal: AbortSignal.timeout(PATIENCE_MS) };
  const answer = await fetch(`${location.pathname.replace(/\/$/, "")}/${path}`, options).catch(() => null);
  if (answer?.ok) return answer;
  if (answer?.status === 401) askForKey(key ? "That is not this soma's key." : "");
  const body = await answer?.json().catch(() => null);
  const error = new Error(body?.error?.message ?? "soma is not answering.");
  throw Object.assign(error, { status: answer?.status, param: body?.error?.param });
}

async function askForData(more) {
  const loads = state.loads;
  try {
    const query = new URLSearchParams([...filters(), ...Object.entries({ brief: 1, limit: PAGE_ROWS, ...more })]);
    const data = await (await ask(`data?${query}`)).json();
    if (loads !== state.loads) return null;
    showTrouble(
      data.lost ? `The history could not keep ${plural(data.lost, "request")}, which no figure here includes.` : "",
    );
    if (state.live) showStatus("Live", "pass");
    return data;
  } catch (error) {
    if (FILTERS.includes(error.param) && chosen(error.param) !== null) return forget(error.param).then(() => null);
    if ($("unlock").hidden) showTrouble(error.message);
    showStatus("Not live", "error");
    return null;
  }
}

async function load() {
  Object.assign(state, { loads: state.loads + 1, cursor: null });
  if (document.activeElement !== $("search")) $("search").value = chosen("search") ?? "";
  await refresh();
}

async function refresh() {
  const after = state.cursor;
  const data = await askForData({ after: after ?? "" });
  // Whatever is redrawn between a press and its release loses the click.
  if (!data || after !== state.cursor || (after && state.pressed)) return;
  Object.assign(state, { data, cursor: data.cursor });
  setLocked(false);
  showFigures(data);
  showEmptiness(data);
  if (after && state.isDetailDue) {
    Object.assign(state, { shown: null, isDetailDue: false });
    showChosen();
  }
  if (after) return extendList(data);
  state.shown = null;
  $("detail").replaceChildren();
  await startList(data);
  await revealChosen();
  if (chosen("request")) revealDetail();
}

function showEmptiness({ models, has_key, totals }) {
  const isEmpty = models.length === 0 && !chosen("request");
  const isPushedOut =
    !chosen("search") &&
    Object.keys(totals.matching).some((result) => chosenResults().includes(result) || !chosen("result"));
  fill(
    "none",
    isPushedOut ? "These requests are counted, but their records have made way for newer ones." : "No request matches.",
  );
  $("welcome").hidden = !isEmpty;
  const base = location.origin + location.pathname.replace(/\/inspect\/?$/, "/v1");
  const key =
    "This soma has a key. Clients send `SOMA_API_KEY` as their API key, or in `X-Soma-Key` beside a key for the target.";
  fill(
    "welcome",
    h("h2", `No requests in the last ${chosen("period") || "day"}`),
    h("p.dim", "Point a client at soma, and each request appears here as it finishes."),
    h("pre", `export OPENAI_BASE_URL=${base}`, has_key && '\nexport OPENAI_API_KEY="$SOMA_API_KEY"'),
    has_key && h("p.dim", prose(key)),
  );
}

function showTrouble(text) {
  $("trouble").hidden = !text;
  fill("trouble", text);
}

function showStatus(text, tone) {
  $("live").textContent = text;
  $("live").dataset.tone = tone;
  $("live").setAttribute("aria-pressed", state.live);
}

function setLocked(locked) {
  $("unlock").hidden = !locked;
  $("live").hidden = $("scope").hidden = document.querySelector("main").hidden = locked;
}

function askForKey(reason) {
  sessionStorage.removeItem(KEY);
  $("refused").textContent = reason;
  setLocked(true);
  $("key").focus();
}

function poll() {
  setTimeout(async () => {
    if (state.live && !document.hidden && $("unlock").hidden) await refresh().finally(poll);
    else poll();
  }, POLL_MS);
}

addEventListener("popstate", load);
addEventListener("keydown", step);
addEventListener("keydown", stepTurn);
$("skip").addEventListener("click", () => $("search").focus());
addEventListener("pointerdown", (event) => (state.pressed = !event.button && Boolean(event.target.closest("button"))));
for (const name of ["pointerup", "pointercancel", "blur"]) addEventListener(name, () => (state.pressed = false));
$("newer").addEventListener("click", showWaiting);
$("older").addEventListener("click", showOlder);
$("model").addEventListener("change", () => go({ model: JSON.parse($("model").value) }));
$("search").addEventListener("input", () => {
  clearTimeout(state.typing);
  state.typing = setTimeout(() => go({ search: $("search").value.trim() || null }), TYPING_MS);
});
$("live").addEventListener("click", () => {
  state.live = !state.live;
  if (state.live) refresh();
  else showStatus("Paused", "paused");
});
$("unlock").addEventListener("submit", async (event) => {
  event.preventDefault();
  const key = $("key").value.trim();
  $("key").value = "";
  if (!/^[!-~]+$/.test(key)) return askForKey("A key is ASCII, without spaces.");
  sessionStorage.setItem(KEY, key);
  $("unlock").hidden = true;
  await load();
  if ($("unlock").hidden) (chosen("request") ? $("detail") : $("periods").firstChild)?.focus({ preventScroll: true });
});

load().finally(poll);
