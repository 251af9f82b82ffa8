// Asks once more before changes are landed or discarded, and names each of them.

import { call } from "./api.js";
import { isPartlyShown } from "./diff.js";
import { closeButton, code, failure, notice, openDialog, whileBusy } from "./parts.js";
import { el, fill, foreign } from "./shared/dom.js";
import { counted, number } from "./shared/words.js";

const MOST_NAMED = 200;

function names(changes) {
  const rest = changes.length - MOST_NAMED;
  const item = (change) => el("li", {}, el("small", {}, change.type ?? change.kind), code(change.path), change.count > 0 && el("small", {}, counted(change.count, "commit")));
  return el("ul", { class: "plain names" }, changes.slice(0, MOST_NAMED).map(item), rest > 0 && el("li", { class: "note" }, `and ${number(rest)} more`));
}

/** `paths` is null for everything. `onEnd` gets the server's answer, or an error after which the view is stale. */
export function confirmChoice(verb, sandbox, paths, onEnd) {
  const isLanding = verb === "land";
  // A folder takes all that is in it along.
  const named = new Set(paths);
  const isChosen = ({ path }) => !paths || path.split("/").some((_, index, parts) => named.has(parts.slice(0, index + 1).join("/")));
  const chosen = [...sandbox.refs, ...sandbox.files].filter((change) => isChosen(change) && !(isLanding && change.is_dependency));
  const stuck = isLanding ? chosen.filter((change) => change.guard || change.problem || (change.conflict && !change.forceable)) : [];
  const conflicts = isLanding ? chosen.filter((change) => change.conflict && change.forceable) : [];
  // These are in the way only if the commits land on the branch that is checked out.
  const inCommits = isLanding && chosen.some((change) => change.type) ? sandbox.unlisted_conflicts : [];
  const unread = isLanding ? chosen.flatMap((change) => change.commits?.flatMap(({ files }) => files) ?? change).filter(isPartlyShown) : [];
  const force = el("input", { type: "checkbox", onchange: () => (go.disabled = conflicts.length > 0 && !force.checked) });
  const branch = el("input", { id: "branch", autocomplete: "off", spellcheck: "false" });
  const problem = el("div");
  const go = el("button", { class: isLanding ? "primary" : "danger", disabled: stuck.length + conflicts.length > 0, onclick: send }, isLanding ? "Land" : "Discard");
  const dialog = openDialog(
    `${isLanding ? "Land" : "Discard"} ${paths || isLanding ? counted(chosen.length, "change") : "the whole sandbox"}?`,
    el("p", {}, isLanding ? ["They go into ", code(sandbox.source), ", each with a receipt."] : "This cannot be undone. The project is not touched, and the ledger stays."),
    chosen.length > 0 && names(chosen),
    stuck.length > 0 && notice("bad", "These cannot land.", "Discard them first, or select the others.", names(stuck)),
    !stuck.length && unread.length > 0 && notice("plain", "Not shown in full:", "these land too.", names(unread)),
    !stuck.length && conflicts.length + inCommits.length > 0 && notice("warn", "These conflict with the project.", names([...conflicts, ...inCommits]), el("label", { class: "check" }, force, "Overwrite what the project has")),
    isLanding && chosen.some((change) => ["branch", "head"].includes(change.type)) && el("p", { class: "field" }, el("label", { for: "branch", class: "note" }, "A new branch for the commits, if you want one"), branch),
    problem,
    el("div", { class: "actions end" }, closeButton("Cancel"), go),
  );

  async function send() {
    const request = { id: sandbox.id, shown: sandbox.shown, paths, ...(isLanding && { force: force.checked, branch: branch.value.trim() }) };
    try {
      const answer = await whileBusy(dialog, () => call(`sandbox/${verb}`, request));
      dialog.close();
      const done = el("ul", { class: "plain names" }, answer.done.map((line) => el("li", {}, code(line))));
      onEnd(notice("good", `${isLanding ? "Landed" : "Discarded"} ${counted(answer.count, "change")}.`, answer.is_gone && "Nothing more is pending, so the sandbox is gone. Its ledger stays.", answer.count > 0 && done), answer.is_gone);
    } catch (error) {
      if (error.status !== 409) return fill(problem, failure(error));
      dialog.close();
      onEnd(notice("bad", null, foreign(error.message), " This is how they are now."), false);
    }
  }
}
