// One waiting action, with all that a signature covers, and the form that answers it. Nothing is shortened.

import { call } from "./api.js";
import { block, code, failure, notice, relativeTime, whileBusy } from "./parts.js";
import { assertionFor, enrolled, passkeyObstacle } from "./passkeys.js";
import { writeAddress } from "./shared/address.js";
import { el, facts, fill, foreign, printable } from "./shared/dom.js";
import { valueView } from "./shared/receipt.js";
import { timeText } from "./shared/words.js";

const joined = (texts, between = " · ") => texts.filter(Boolean).map((text, index) => [index > 0 && between, foreign(text)]);
const part = (title, ...content) => el("section", {}, el("h3", {}, title), content);

export function requestView(request, session, events) {
  const { tool, target, agent, policy } = request;
  const form = answerForm(request, session, events);
  const values = JSON.parse(request.arguments);
  const soFar = request.approved_by.map(({ id, signed }) => `${id} (${signed ? "signed" : "not signed"})`);
  const element = el(
    "article",
    { class: "card request" },
    el("button", { class: "link back", onclick: () => writeAddress({ action: "" }) }, "← All waiting actions"),
    el("h2", {}, foreign(request.capability)),
    el("p", { class: "note" }, "Asked ", relativeTime(request.requested_at), ". Without an answer it is blocked ", relativeTime(request.expires_at), "."),
    notice("calm", "Why you are asked:", foreign(request.reason), ".", request.description && el("p", {}, foreign(request.description, { lines: true })), request.condition && el("p", {}, "Condition: ", foreign(request.condition, { code: true, lines: true }))),
    facts([
      ["Who asks", [foreign(request.actor), el("small", {}, joined([request.actor_type, request.actor_name]))]],
      ["On behalf of", request.on_behalf_of && foreign(request.on_behalf_of)],
      ["Target", joined([target.system, target.environment, target.resource_id])],
      ["Tool", joined([tool.name, tool.version])],
      ["Policy", [foreign(policy.name), ", version ", foreign(policy.version)]],
      ["Approvals", request.required > 1 && [`${soFar.length} of ${request.required}`, soFar.length > 0 && [": ", joined(soFar, ", ")]]],
    ]),
    part(
      "Exact arguments",
      hasUnseen(values) && notice("warn", "Look closely.", "These hold characters that are invisible or that change the direction of text. Each is spelt out in a dotted box."),
      el("div", { id: "arguments" }, valueView(values)),
    ),
    el(
      "details",
      {},
      el("summary", {}, "Identifiers, and the arguments as JSON"),
      facts([
        ["Agent", joined([`${agent.framework} ${agent.framework_version}`, agent.model, agent.model_version])],
        ["Decision", request.decision],
        ["May approve", request.approvers.length ? joined(request.approvers, ", ") : "Anyone"],
        ["Asked (UTC)", timeText(request.requested_at)],
        ["Receipt", code(request.id)],
        ["Ledger", [code(request.origin), request.ledger && el("small", {}, code(request.ledger))]],
        ["Submitted as", code(request.key)],
        ["Hash of arguments", code(request.arguments_hash)],
      ]),
      block(request.arguments),
    ),
    form.element,
  );
  return { element, offerSigning: form.offerSigning };
}

function hasUnseen(value) {
  if (typeof value === "string") return ((text) => printable(text) !== text)(value.replace(/[\n\t]/g, " "));
  return value !== null && typeof value === "object" && Object.entries(value).some((pair) => pair.some(hasUnseen));
}

function answerForm(request, { approver, is_local }, { onAnswered, onOutdated }) {
  const note = el("textarea", { id: "note", rows: 2, maxlength: 2000, dir: "auto" });
  const sign = el("input", { type: "checkbox", onchange: explain });
  const signing = el("label", { class: "check" }, sign, "Sign with my passkey");
  const [advice, problem] = [el("div"), el("div")];
  const yes = el("button", { class: "primary", onclick: () => answer(true) }, "Approve");
  const no = el("button", { class: "danger", onclick: () => answer(false) }, "Refuse");
  const element = part("Your answer", el("label", { for: "note", class: "note" }, "A note, if you like. It goes into the receipt, and the agent sees why you refuse."), note, advice, problem, el("div", { class: "actions end" }, signing, no, yes));

  function offerSigning() {
    const hasKey = request.must_sign ? request.passkey_origins.includes(location.origin) : enrolled(approver).length > 0;
    sign.checked = hasKey && !passkeyObstacle();
    signing.hidden = !sign.checked;
    explain();
  }

  function explain() {
    yes.disabled = request.must_sign && !sign.checked;
    if (yes.disabled && signing.hidden) {
      const elsewhere = request.passkey_origins.length ? ["It lists a passkey for ", joined(request.passkey_origins, " and "), "."] : "It lists only SSH keys, which sign in a terminal.";
      return fill(advice, notice("warn", "You cannot approve from here.", "The policy needs your signature, and has no passkey of yours for ", code(location.origin), ". ", elsewhere, " You can still refuse."));
    }
    const unsigned = yes.disabled ? "Without signing, you can only refuse." : `Without a passkey, the receipt can only claim that this answer was yours${is_local ? "" : ", on the word of your token"}.`;
    fill(advice, !sign.checked && el("p", { class: "note" }, unsigned));
  }

  async function answer(approve) {
    const [stance, signed] = [{ id: request.id, shown: request.shown, approve, note: note.value }, sign.checked];
    fill(problem);
    try {
      const { needed } = await whileBusy(element, async () => call("approval/answer", { ...stance, assertion: signed ? await assertionFor(stance, approver) : null }));
      await onAnswered(request, { approve, signed, needed });
    } catch (error) {
      if (error.status === 409) await onOutdated(error);
      else fill(problem, failure(error));
    }
  }
  offerSigning();
  return { element, offerSigning };
}
