// Small pieces that several views use.

import { badge, el, foreign } from "./shared/dom.js";
import { timeText } from "./shared/words.js";

const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];
const RELATIVE = new Intl.RelativeTimeFormat("en");

export const code = (text) => text && foreign(text, { code: true });
export const block = (text) => el("pre", {}, foreign(text, { code: true, lines: true }));
export const addressOf = (parameters) => `#${new URLSearchParams(parameters)}`;
export const lastName = (path) => path.split("/").at(-1) || path;
export const runningBadge = () => badge("good live", "Running");

export function notice(tone, title, ...content) {
  return el("div", { class: `notice ${tone}`, role: tone === "bad" ? "alert" : "status" }, title && [el("strong", {}, title), " "], content);
}

export const failure = (error) => notice("bad", null, foreign(error.message, { lines: true }));

/** What the receipt's panel shows in place of one that could not be fetched. */
export const unreadReceipt = (error) => ({ row: { capability: "The receipt could not be read" }, arguments_note: error.message });

export function emptyState(title, ...content) {
  return el("div", { class: "card nothing" }, el("h2", {}, title), content);
}

export function pageHead(title, note, ...actions) {
  return el("div", { class: "page-head" }, el("div", {}, el("h1", {}, title), note && el("p", { class: "note" }, note)), el("div", { class: "actions" }, actions));
}

/** "3 minutes ago", with the exact time as its tooltip. */
export function relativeTime(time) {
  const seconds = (time - Date.now()) / 1000;
  const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? [];
  const text = unit ? RELATIVE.format(Math.round(seconds / size), unit) : seconds > 5 ? "in under a minute" : "just now";
  return el("time", { title: `${timeText(time)} UTC`, class: "whole" }, text);
}

/** Opens a modal dialog, which is removed when it closes. */
export function openDialog(title, ...content) {
  const dialog = el("dialog", { class: "modal", "aria-labelledby": "dialog-title", onclose: () => dialog.remove() }, el("h2", { id: "dialog-title" }, title), content);
  document.getElementById("view").append(dialog);
  dialog.showModal();
  return dialog;
}

export const closeButton = (label) => el("button", { autofocus: true, onclick: ({ target }) => target.closest("dialog").close() }, label);

/** Runs `work` with the controls inside `scope` disabled, so that nothing is sent twice. */
export async function whileBusy(scope, work) {
  const controls = [...scope.querySelectorAll("button:enabled, input:enabled, textarea:enabled")];
  for (const control of controls) control.disabled = true;
  try {
    return await work();
  } finally {
    for (const control of controls) control.disabled = false;
  }
}
