// An Action Receipt emitter, written from docs/spec alone. Comments name the requirements.

import { createHash, randomUUID } from "node:crypto";
import canonicalize from "canonicalize";

const IMPLICIT_DENY = { name: "implicit.deny", version: "0", rule: "deny" };

const hash = (value) => createHash("sha256").update(canonicalize(value)).digest("hex");

// COND-1: a star matches anything, and every other character itself.
function covers(pattern, capability) {
  const parts = pattern.split("*").map((part) => part.replace(/[^\w]/g, "\\$&"));
  return new RegExp(`^${parts.join(".*")}$`, "s").test(capability);
}

const members = (value) => new Map(typeof value === "object" && !Array.isArray(value) ? Object.entries(value ?? {}) : []);
const fold = (name) => name.toLowerCase().toUpperCase();

// COND-5: every value that a tool could take for the field.
function readings(value, path) {
  return [...members(value)].flatMap(([name, inner]) => {
    if (fold(name) === path) return [inner];
    return path.startsWith(`${fold(name)}.`) ? readings(inner, path.slice(fold(name).length + 1)) : [];
  });
}

function judge(policies, capability, args) {
  // POL-1, POL-2
  const policy = policies.find((p) => p.capabilities.some((c) => covers(c, capability))) ?? IMPLICIT_DENY;
  if (policy.rule === "allow" && policy.limit) {
    const { field, max } = policy.limit;
    const amount = field.split(".").reduce((value, name) => members(value).get(name), args); // COND-2
    const isWithin = (value) => typeof value === "number" && value <= max;
    if (![amount, ...readings(args, fold(field))].every(isWithin)) return { policy, decision: "escalate" };
  }
  return { policy, decision: policy.rule };
}

export class Emitter {
  #policies;
  #version;
  #write;
  #prior;
  #usedApprovals = new Set();

  constructor({ policies, version, write }) {
    if (policies.some((policy) => "when" in policy)) throw new Error("`when` is not supported");
    const needsVotes = (policy) =>
      policy.approvals_required > 1 || policy.self_approval === false || policy.approvers?.some((one) => one.keys);
    if (policies.some(needsVotes)) throw new Error("`keys`, `approvals_required` and `self_approval` are not supported");
    this.#policies = policies;
    this.#version = version;
    this.#write = write;
  }

  // `askPerson()` gives {approved, approval, arguments}, or nothing if nobody answers.
  async attempt({ actor, agent, tool, target, arguments: proposed }, callTool, askPerson) {
    const args = structuredClone(proposed); // LIFE-4
    const argumentsHash = hash(args); // HASH-1
    const { policy, decision } = judge(this.#policies, tool.capability, args);

    let approval;
    if (decision === "require-approval" || decision === "escalate") {
      approval = this.#accept(await askPerson(), policy, argumentsHash); // LIFE-3
    }
    let outcome = { status: "blocked" }; // REC-6
    if (decision === "allow" || approval) {
      try {
        outcome = { status: "success", result_ref: await callTool(args) }; // LIFE-5
      } catch (error) {
        outcome = { status: "failure", error_code: String(error.code ?? error.name) };
      }
    }

    const now = new Date().toISOString(); // REC-8, and one reading for both times (ERR-3)
    const receipt = {
      version: this.#version,
      receipt_id: randomUUID(), // REC-2
      issued_at: now,
      actor,
      agent,
      tool,
      target,
      arguments_hash: argumentsHash,
      policy: { name: policy.name, version: policy.version, decision }, // REC-5
      approval, // REC-7; an undefined member is left out of the JSON
      execution: { ...outcome, completed_at: now },
      prior_receipt: this.#version === "agentboundary/v0.1" ? undefined : this.#prior, // CHAIN-1
    };
    receipt.receipt_hash = hash(receipt); // HASH-2
    this.#prior = { receipt_id: receipt.receipt_id, receipt_hash: receipt.receipt_hash };
    this.#write(receipt); // LIFE-1
    return receipt;
  }

  #accept(answer, policy, argumentsHash) {
    if (!answer?.approved) return undefined;
    const { approval } = answer;
    const age = (Date.now() - Date.parse(approval.approved_at)) / 1000;
    const valid =
      (policy.approvers?.some(({ id }) => id === approval.approver.id) ?? true) && // APR-1
      age <= (policy.approval_max_age_seconds ?? Infinity) && // APR-2
      !this.#usedApprovals.has(hash(approval)) && // APR-3
      hash(answer.arguments) === argumentsHash && // APR-4
      age > 0; // APR-5
    if (!valid) return undefined;
    this.#usedApprovals.add(hash(approval));
    return approval;
  }
}
