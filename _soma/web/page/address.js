// The address holds all that the reader chose, so a reload, a link or the back button leads to the same place.
"use strict";

const FILTERS = ["period", "model", "finding", "result", "search"];

const chosen = (name) => new URLSearchParams(location.search).get(name);
const chosenResults = () => (chosen("result") ?? "").split(",").filter(Boolean);
const filters = () => FILTERS.map((name) => [name, chosen(name)]).filter(([, value]) => value !== null);

// A null takes that choice back. A new filter is a step for the back button, and lets go of the chosen request.
function go(changes) {
  const query = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries({ request: null, ...changes })) {
    if (value === null) query.delete(name);
    else query.set(name, value);
  }
  const isStep = !("request" in changes || "search" in changes);
  history[isStep ? "pushState" : "replaceState"](null, "", `${location.pathname}${query.size ? "?" : ""}${query}`);
  return "request" in changes ? showChosen() : load();
}

// A link may hold a choice that soma does not know, and the page has no control to take that back.
function forget(name) {
  const address = new URL(location);
  address.searchParams.delete(name);
  history.replaceState(null, "", address);
  return load();
}

const toggle = (name, value) => go({ [name]: chosen(name) === value ? null : value });

function toggleResult(result) {
  const others = chosenResults().filter((other) => other !== result);
  go({ result: (chosenResults().includes(result) ? others : [...others, result]).join(",") || null });
}
