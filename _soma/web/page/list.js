// The list of requests. It never moves under a reader: new ones then wait behind a button.
"use strict";

const PAGE_ROWS = 100;
const MOST_ROWS = 1000;

// `replaces`: requests were missed between the listed ones and those that wait, so the two cannot be joined.
const list = { waiting: [], replaces: false, hasMore: false };

const listed = () => [...$("requests").querySelectorAll("button")];

function startList({ requests, more }) {
  Object.assign(list, { waiting: requests, replaces: true, hasMore: more });
  return showWaiting();
}

function extendList({ requests, more, continues }) {
  if (more || !continues) Object.assign(list, { waiting: requests, replaces: true, hasMore: more });
  else list.waiting.unshift(...requests);
  if (list.waiting.length > MOST_ROWS) {
    Object.assign(list, { waiting: list.waiting.slice(0, PAGE_ROWS), replaces: true, hasMore: true });
  }
  if (!list.waiting.length && !list.replaces) return;
  const isInUse = $("list").matches(":hover, :focus-within") || $("list").scrollTop > 0 || chosen("request");
  if (!isInUse || !listed().length) return showWaiting();
  $("newer").hidden = false;
  $("newer").textContent = `↑ ${list.replaces ? "Newer requests" : plural(list.waiting.length, "new request")}`;
}

function showWaiting() {
  if (list.replaces) {
    $("requests").replaceChildren();
    $("older").hidden = !list.hasMore;
  }
  $("requests").prepend(...rowsOf(list.waiting));
  for (const row of listed().slice(MOST_ROWS)) {
    row.parentElement.remove();
    $("older").hidden = false;
  }
  Object.assign(list, { waiting: [], replaces: false });
  $("newer").hidden = true;
  $("list").scrollTop = 0;
  $("none").hidden = listed().length > 0;
  return showChosen();
}

async function showOlder() {
  const oldest = () => Math.min(...listed().map((row) => row.value));
  const before = oldest();
  const data = await askForData({ before });
  // A second click may have brought the same rows meanwhile.
  if (!data || before !== oldest()) return;
  const rows = rowsOf(data.requests);
  $("requests").append(...rows);
  if (document.activeElement === $("older")) rows[0]?.firstChild.focus();
  $("older").hidden = !data.more;
}

// Workers store their requests in batches, so the order of numbers is only nearly that of time.
const rowsOf = (requests) => requests.toSorted((a, b) => b.time - a.time).map(rowOf);

function rowOf(request) {
  const { number, model, route, mode, error, findings, mends, turn, tools = [] } = request;
  const choose = async () => {
    await go({ request: number });
    revealDetail();
  };
  const fellBack = beforeFallback(request).length > 0 && "fell back";
  const row = h(
    "button",
    { value: number, tabindex: -1, onclick: choose },
    badge(request.result),
    h("span.name.clip", joined(turn > 1 && `Turn ${turn}`, model || route)),
    h("span.took.end", duration(request.seconds)),
    h("span.codes.dim.clip", joined(mode === "observe" && "observed", joined(error, fellBack, findings, mends, tools) || route)),
    h("time.dim.end", when(request.time)),
  );
  return h("li", row);
}

// The list is one stop for Tab, and the arrow keys move within it.
function markChosen(number) {
  const rows = listed();
  const stop = rows.find((row) => row.value === number) ?? rows[0];
  for (const row of rows) {
    row.setAttribute("aria-current", row.value === number);
    row.tabIndex = row === stop ? 0 : -1;
  }
}

// A linked request may lie pages down.
async function revealChosen() {
  const number = chosen("request");
  const find = () => listed().find((row) => row.value === number);
  for (let pages = 1; number && !find() && !$("older").hidden && pages < MOST_ROWS / PAGE_ROWS; pages++)
    await showOlder();
  if (!find()) return;
  markChosen(number);
  $("list").scrollTop = find().offsetTop - $("list").clientHeight / 2;
}

function step(event) {
  const rows = listed();
  const by = { ArrowDown: 1, ArrowUp: -1, j: 1, k: -1 }[event.key];
  const isScrolling = event.key.startsWith("Arrow") && $("detail").contains(event.target);
  if (!by || isScrolling || isForAControl(event) || !rows.length) return;
  event.preventDefault();
  const from = rows.includes(event.target) ? event.target.value : state.shown;
  const row = rows[rows.findIndex((one) => one.value === from) + by];
  row?.focus();
  if (row) go({ request: row.value });
}
