// Elements and figures. Whatever a client or a model wrote enters the page as a text node, never as markup.
"use strict";

const $ = (id) => document.getElementById(id);

// h("p#id.dim", {title: "..."}, "text", child): attributes are optional, and false or null children are left out.
function h(selector, ...children) {
  const [name, ...classes] = selector.split(".");
  const [tag, id] = name.split("#");
  const element = Object.assign(document.createElement(tag), id && { id });
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(element.style, value);
    else if (name === "onclick") element.addEventListener("click", value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

// Leaves alone what has not changed, and gives the focus back to the control in the same place.
function fill(id, ...children) {
  const [element, wanted] = [$(id), h("div", ...children)];
  if (element.innerHTML === wanted.innerHTML) return;
  const controls = () => [...element.querySelectorAll("button")];
  const focused = controls().indexOf(document.activeElement);
  element.replaceChildren(...wanted.childNodes);
  controls()[focused]?.focus({ preventScroll: true });
}

const RESULTS = `pass mended repaired retried escalated declined truncated unchecked defective unrepaired error
  fell_back turned_away`.split(/\s+/);
const NOTHING = "–";
const named = (result) => result.replace("_", " ");
const badge = (result) => h("span.badge", { "data-tone": result }, named(result));
const joined = (...parts) => parts.flat().filter(Boolean).join(" · ");
const whole = (number) => number.toLocaleString("en");
const plural = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const compact = (number) => number.toLocaleString("en", { notation: "compact", maximumFractionDigits: 1 });
const total = (numbers) => numbers.reduce((sum, number) => sum + (number ?? 0), 0);

function percent(part, all) {
  if (!all) return NOTHING;
  return part > 0 && part < all / 1000 ? "<0.1%" : `${((100 * part) / all).toFixed(1)}%`;
}

const DATE = { month: "short", day: "numeric" };
const TIME = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
// Making a format is slow, so each is made once.
const timeFormat = (parts) => new Intl.DateTimeFormat([], parts);
const FORMATS = {
  minute: timeFormat(TIME),
  dayAndMinute: timeFormat({ ...DATE, ...TIME }),
  second: timeFormat({ ...DATE, ...TIME, second: "2-digit" }),
  utcDay: timeFormat({ ...DATE, timeZone: "UTC" }),
};
const when = (seconds, format = "second") => FORMATS[format].format(seconds * 1000);

function duration(seconds) {
  return seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(seconds < 10 ? 2 : 1)} s`;
}

// Calls in the shape of the totals: `counted` ones reported their tokens, and `priced` ones have a cost or an estimate.
function summed(calls) {
  const sum = (name, among = calls) => total(among.map((call) => call[name]));
  const isUsd = (call) => call.is_estimate_usd ?? !state.data.has_prices; // an old record does not say
  const own = calls.filter((call) => !isUsd(call));
  const costs = { cost: sum("cost"), estimate: sum("estimate", own), estimate_usd: sum("estimate", calls.filter(isUsd)) };
  const counted = calls.filter((call) => call.input !== null).length;
  const priced = calls.filter((call) => call.cost !== null || call.estimate !== null).length;
  return { calls: calls.length, counted, priced, input: sum("input"), output: sum("output"), ...costs };
}

// A figure that some calls did not report is marked "≥", and one that holds an estimate "≈".
function tokens({ calls, counted }, number) {
  return counted ? `${counted < calls ? "≥" : ""}${compact(number)}` : "";
}

function costOf({ calls, priced, cost, estimate, estimate_usd }) {
  const mark = priced < calls ? "≥" : estimate || estimate_usd ? "≈" : "";
  return priced ? `${mark}${amounts(cost + estimate_usd, estimate)}` : "";
}

// Providers and genai-prices count in dollars. SOMA_PRICES may be in any currency, "¤", so the two are never added.
function amounts(dollars, own) {
  return [(dollars || !own) && money(dollars, "$"), own && money(own, "¤")].filter(Boolean).join(" + ");
}

function money(number, sign) {
  const digits = number < 1 ? { maximumSignificantDigits: 3 } : { minimumFractionDigits: 2, maximumFractionDigits: 2 };
  return `${sign}${number.toLocaleString("en", digits)}`;
}

// What a finding's, a mend's or a reason's code means. A user's check may have any name, such as "constructor".
function meaningOf(code) {
  return Object.values(state.data.meanings).find((meanings) => Object.hasOwn(meanings, code))?.[code] ?? "";
}

// The failed calls to models that then left the request to another.
const beforeFallback = ({ calls, model }) =>
  calls.filter((call) => call.stage === "target" && call.requested !== model && call.status !== "ok");

// Whether a key belongs to what has the focus, or to the browser.
const isForAControl = (event) =>
  event.target.matches("input, select, .scrolls") || event.altKey || event.ctrlKey || event.metaKey;

// A sentence with `code` in it.
const prose = (sentence) => sentence.split("`").map((part, place) => (place % 2 ? h("code", part) : part));
