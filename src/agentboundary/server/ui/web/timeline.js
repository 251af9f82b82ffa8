// A ledger as it grows, newest first: calls, with the denials and connections that happened during each.

import { call, keepDoing } from "./api.js";
import { ledgerPanel } from "./calls.js";
import { ledgerList, ledgerName } from "./ledgers.js";
import { addressOf, code, failure, pageHead, runningBadge } from "./parts.js";
import { readAddress, writeAddress } from "./shared/address.js";
import { badge, el, fill, foreign } from "./shared/dom.js";
import { OUTCOMES, number, timeText } from "./shared/words.js";

const STATES = { ...OUTCOMES, running: ["Running", "calm live"], waiting: ["Waits for approval", "warn live"], abandoned: ["Its process ended", "plain"] };
const isConnection = ({ capability }) => capability.startsWith("net.");
const KINDS = {
  all: ["Everything", () => true],
  calls: ["Calls", (event) => !isConnection(event) && !event.capability.startsWith("fs.")],
  blocked: ["Blocked", (event) => event.outcome === "blocked"],
  connections: ["Connections", isConnection],
};

export async function show(root, _session, signal) {
  const ledger = readAddress("ledger");
  const { ledgers } = await call("ledgers");
  if (signal.aborted) return;
  if (!ledger) return showChoice(root, ledgers, signal);
  const [head, kinds, problem, list] = [el("div"), el("div", { class: "tabs", role: "group", "aria-label": "Show" }), el("div"), el("div", { id: "events" })];
  const panel = ledgerPanel(ledger, signal);
  let [answer, kind, drawn, about] = [await call("timeline", { ledger }), "all", null, null];

  function drawHead(offered) {
    const { sandbox, ...found } = offered.find(({ path }) => path === ledger) ?? { path: ledger };
    if (about === (about = JSON.stringify(sandbox ?? null))) return;
    const review = sandbox && el("a", { class: "up", href: addressOf({ view: "review", sandbox: sandbox.id }) }, "Review its changes →");
    fill(head, pageHead([ledgerName({ ...found, sandbox }), " ", sandbox?.is_running && runningBadge()], code(ledger), review));
  }

  function draw() {
    const { events, most } = answer;
    if (drawn === (drawn = JSON.stringify([kind, events]))) return;
    const focused = document.activeElement.dataset.key;
    const tab = ([name, [label, test]]) =>
      el("button", { "aria-pressed": String(name === kind), "data-key": name, onclick: () => ((kind = name), draw()) }, label, el("small", {}, number(events.filter(test).length)));
    fill(kinds, Object.entries(KINDS).map(tab));
    const chosen = events.filter(KINDS[kind][1]);
    const cut = events.length >= most && `This is the latest ${number(most)}. `;
    const evidence = el("a", { href: addressOf({ view: "evidence", ledger }) }, "Evidence");
    fill(list, chosen.length ? eventList(chosen) : el("p", { class: "empty" }, "Nothing yet."), el("p", { class: "note foot" }, cut, "Times are in UTC. This view verifies nothing: ", evidence, " does, and has every receipt."));
    if (focused) root.querySelector(`[data-key="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  }

  drawHead(ledgers);
  draw();
  fill(root, el("a", { class: "up", href: addressOf({ view: "timeline", all: 1 }) }, "← All ledgers"), head, problem, el("div", { class: "card" }, kinds, list), panel.element);
  keepDoing(1, signal, async () => {
    try {
      answer = await call("timeline", { ledger });
      drawHead((await call("ledgers")).ledgers);
      draw();
      fill(problem);
    } catch (error) {
      fill(problem, failure(error));
    }
  });
  await panel.show();
}

/** Goes straight to the one agent that runs, now or as soon as there is one. */
function showChoice(root, ledgers, signal) {
  let drawn;
  function draw(offered) {
    const running = offered.filter(({ sandbox }) => sandbox?.is_running);
    if (signal.aborted || drawn === (drawn = JSON.stringify(offered))) return;
    if (running.length === 1 && !readAddress("all")) return writeAddress({ view: "timeline", ledger: running[0].path }, { replace: true });
    fill(root, ledgerList("timeline", "Timeline", "Choose a ledger to follow as it grows.", offered));
  }
  draw(ledgers);
  keepDoing(2, signal, () => call("ledgers").then((answer) => draw(answer.ledgers), (error) => ((drawn = null), fill(root, failure(error)))));
}

function eventList(events) {
  const byId = new Map(events.map((event) => [event.id, event]));
  const callOf = (event) => byId.get(event.during.findLast((id) => byId.get(id)?.during.length === 0));
  const within = Map.groupBy(events, callOf);
  let day;
  const item = (event) => {
    const date = timeText(event.time).split(" ")[0];
    const inner = within.has(event) && el("ol", { class: "events" }, within.get(event).map((one) => el("li", {}, eventView(one))));
    return el("li", {}, day !== (day = date) && el("div", { class: "day" }, date), eventView(event), inner);
  };
  return el("ol", { class: "events" }, (within.get(undefined) ?? []).toReversed().map(item));
}

function eventView(event) {
  const [label, tone] = STATES[event.outcome];
  const notes = [
    event.times > 1 && `${number(event.times)} times`,
    event.approver && ["approved by ", foreign(event.approver)],
    event.during.length > 1 && `during one of ${event.during.length} calls`,
    event.outcome !== "blocked" && event.error && foreign(event.error),
  ].filter(Boolean);
  const onclick = () => (event.is_open ? (location.hash = addressOf({ view: "approvals", action: event.id })) : writeAddress({ receipt: event.id }));
  return el(
    "button",
    { class: isConnection(event) && event.outcome === "success" ? "event routine" : "event", "data-key": event.id, disabled: event.is_open && event.outcome !== "waiting", onclick },
    el("time", {}, timeText(event.time).split(" ")[1]),
    el("span", { class: `dot ${tone}` }),
    el("span", { class: "about" }, el("strong", {}, foreign(event.capability)), notes.map((note) => el("span", { class: "note" }, " · ", note)), el("span", { class: "what" }, event.outcome === "waiting" ? "Open it to read and answer." : code(event.what))),
    el("span", { class: "end" }, badge(tone, label)),
  );
}
