// What waits for this approver: a list, and beside it the action that is being read.

import { call, keepDoing } from "./api.js";
import { code, emptyState, failure, notice, pageHead, relativeTime } from "./parts.js";
import { openPasskeyDialog } from "./passkeys.js";
import { requestView } from "./request.js";
import { readAddress, writeAddress } from "./shared/address.js";
import { badge, el, fill, foreign } from "./shared/dom.js";
import { counted, number } from "./shared/words.js";

export async function show(root, session, signal) {
  const [problems, outcome, list, detail, nothing] = ["problems", "outcome", "queue", "request", "none"].map((id) => el("div", { id }));
  const desk = el("div", { class: "desk" }, list, detail);
  let [waiting, drawn, opened, request] = [[], null, null, null];

  async function refresh() {
    try {
      const answer = await call("approvals");
      waiting = answer.waiting;
      document.title = `${answer.total ? `(${number(answer.total)}) ` : ""}Approvals · agentboundary`;
      fill(problems, answer.unreached.map((text) => notice("warn", "Not reached:", foreign(text))));
      drawList(answer.total);
    } catch (error) {
      fill(problems, failure(error));
    }
  }

  function drawList(total = waiting.length) {
    const id = readAddress("action");
    // Drawing it anew would take the keyboard's place in it.
    const state = JSON.stringify([waiting, id, Math.floor(Date.now() / 60_000)]);
    if (state === drawn) return;
    drawn = state;
    const more = total > waiting.length && el("p", { class: "note" }, `These are the oldest of ${number(total)}.`);
    fill(list, el("ul", { class: "plain picks", "aria-label": "Waiting actions" }, waiting.map((one) => item(one, one.id === id))), more);
    desk.hidden = !waiting.length && !id;
    desk.classList.toggle("alone", !waiting.length);
    const hint = session.is_local && el("p", { class: "note" }, "If a policy knows you by another name, start with ", code("agentboundary ui --as ID"), ".");
    fill(nothing, desk.hidden && emptyState("Nothing waits for you", el("p", {}, "An action that ", foreign(session.approver), " may approve appears here as soon as an agent asks."), hint));
  }

  // The open action is never replaced unasked, so that a click cannot fall on one that was not read.
  async function open({ again = false } = {}) {
    const id = readAddress("action");
    if (id === opened && !again) return;
    [opened, request] = [id, null];
    desk.classList.toggle("reading", Boolean(id));
    drawList();
    fill(detail, el("p", { class: "card empty" }, id ? "Loading…" : "Choose an action to read it in full."));
    if (!id) return;
    fill(outcome);
    try {
      const found = await call("approval", { id });
      if (id === opened) fill(detail, (request = requestView(found, session, { onAnswered, onOutdated })).element);
    } catch (error) {
      if (id === opened) await finish(failure(error));
    }
  }

  async function finish(message) {
    waiting = waiting.filter(({ id }) => id !== opened);
    writeAddress({ action: "" }, { replace: true });
    fill(outcome, message);
    scrollTo(0, 0);
    await refresh();
  }

  function onAnswered(found, { approve, signed, needed }) {
    const rest = !approve ? "It will not run." : needed ? `It waits for ${counted(needed, "more approval")}.` : "It may now run, once.";
    return finish(notice(approve ? "good" : "calm", [approve ? "You approved " : "You refused ", foreign(found.capability), "."], `${rest} Your answer is ${signed ? "signed with your passkey" : "not signed"}.`));
  }

  async function onOutdated(error) {
    await open({ again: true });
    fill(outcome, failure(error));
    scrollTo(0, 0);
  }

  await refresh();
  if (signal.aborted) return;
  const passkey = el("button", { onclick: () => openPasskeyDialog(session.approver, () => request?.offerSigning()) }, "Your passkey");
  fill(root, pageHead("Approvals", "Each of these waits for a person, and has not run.", passkey), problems, outcome, desk, nothing);
  if (!readAddress("action") && waiting.length && matchMedia("(min-width: 861px)").matches) writeAddress({ action: waiting[0].id }, { replace: true });
  addEventListener("hashchange", () => open(), { signal });
  keepDoing(2, signal, refresh);
  await open();
}

function item(one, isOpen) {
  return el(
    "li",
    {},
    el(
      "button",
      { "aria-current": isOpen && "true", onclick: () => writeAddress({ action: one.id }) },
      el("span", { class: "row" }, el("strong", { class: "cut" }, foreign(one.capability)), el("small", {}, relativeTime(one.requested_at))),
      el("span", { class: "cut" }, code(one.what)),
      el("span", { class: "row" }, el("small", { class: "cut" }, foreign(one.actor)), one.required > 1 && badge("calm", `${one.approved_by.length} of ${one.required}`)),
    ),
  );
}
