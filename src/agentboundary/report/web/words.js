// Numbers, times and outcomes in words. Every time is in UTC.

import { badge } from "./dom.js";

/** Each outcome's label and tone, in the order in which charts stack them. */
export const OUTCOMES = {
  success: ["Succeeded", "good"],
  failure: ["Ran and failed", "bad"],
  unknown: ["Outcome unknown", "calm"],
  blocked: ["Blocked", "warn"],
  invalid: ["Not a valid receipt", "bad"],
};

export const DECISIONS = {
  allow: "Allowed",
  deny: "Denied",
  escalate: "Sent to a person",
  "require-approval": "Needed approval",
};

const NUMBERS = new Intl.NumberFormat("en-US");

export function number(count) {
  return NUMBERS.format(count);
}

export function counted(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** "2027-01-04 09:30:00", given milliseconds since 1970 or RFC 3339 text. */
export function timeText(time) {
  if (time == null) return "Unknown";
  const date = new Date(time);
  return Number.isNaN(date.getTime()) ? String(time) : date.toISOString().slice(0, -5).replace("T", " ");
}

/** A sentence of the verifier's, with the times in it written as all others are. */
export function inUtc(sentence) {
  return sentence.replace(/\d{4}-\d\d-\d\dT[\d:.]{8,}(Z|[+-]\d\d:\d\d)/gi, (time) => (Number.isNaN(Date.parse(time)) ? time : `${timeText(time)} UTC`));
}

/** For a list or a table. The receipt itself has the whole text. */
export function shortened(text) {
  return text.length > 300 ? `${text.slice(0, 299)}…` : text;
}

export function outcomeLabel(outcome) {
  return OUTCOMES[outcome]?.[0] ?? outcome;
}

export function outcomeBadge(outcome) {
  return badge(OUTCOMES[outcome]?.[1] ?? "plain", outcomeLabel(outcome));
}

export function decisionLabel(decision) {
  return DECISIONS[decision] ?? decision;
}
