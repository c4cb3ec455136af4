// Steps through the turns of a conversation.
"use strict";

function turnsOf({ number, conversation }) {
  if (conversation.length < 2) return null;
  const place = conversation.findIndex((turn) => turn.number === number);
  // A disabled button would drop the focus at either end.
  const button = (id, text, turn) =>
    h(`button#${id}`, { "aria-disabled": !turn, onclick: () => turn && go({ request: turn.number }) }, text);
  const option = (turn) =>
    h(
      "option",
      { value: turn.number },
      joined(`Turn ${turn.turn} of ${conversation.at(-1).turn}`, named(turn.result), turn.tools.join(", ")),
    );
  const menu = h("select#turn", { "aria-label": "Turn" }, conversation.map(option));
  menu.selectedIndex = place;
  menu.addEventListener("change", () => go({ request: menu.value }));
  return h(
    "nav.turns",
    { "aria-label": "This conversation" },
    button("previous-turn", "← Previous", conversation[place - 1]),
    menu,
    button("next-turn", "Next →", conversation[place + 1]),
  );
}

function stepTurn(event) {
  const id = { ArrowLeft: "previous-turn", ArrowRight: "next-turn" }[event.key];
  if (!id || !$(id) || isForAControl(event)) return;
  event.preventDefault();
  $(id).focus();
  $(id).click();
}
