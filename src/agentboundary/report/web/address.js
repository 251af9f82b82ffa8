// Keeps the filter and the open receipt in the address, after its "#", so that a view can be linked to.

export const EXACT_FIELDS = ["capability", "actor", "outcome", "decision", "approver"];
export const FILTER_FIELDS = ["text", ...EXACT_FIELDS, "from", "to", "marked", "where"];
let takesConditions = false;

/** A file cannot evaluate a condition, so one in its address is no part of the filter. */
export function offerConditions(offered) {
  takesConditions = Boolean(offered);
}

export const isOffered = (name) => name !== "where" || takesConditions;

const parameters = () => new URLSearchParams(location.hash.slice(1));

export function readAddress(name) {
  return parameters().get(name) ?? "";
}

/** Sets these names, removes the empty ones and keeps all others. `replace` adds no step to the history. */
export function writeAddress(changes, { replace = false } = {}) {
  const all = parameters();
  for (const [name, value] of Object.entries(changes)) {
    if (value === "" || value == null) all.delete(name);
    else all.set(name, value);
  }
  if (String(all) === String(parameters())) return;
  history[replace ? "replaceState" : "pushState"](null, "", `#${all}`);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** The filter in the address, without its empty fields. */
export function currentFilter() {
  const isUsable = ([name, value]) => value && isOffered(name) && (!["from", "to"].includes(name) || isDate(value));
  return Object.fromEntries(FILTER_FIELDS.map((name) => [name, readAddress(name)]).filter(isUsable));
}

/** Replaces the whole filter. */
export function setFilter(filter) {
  writeAddress({ ...Object.fromEntries(FILTER_FIELDS.map((name) => [name, ""])), ...filter, page: "" });
}

function isDate(text) {
  return /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text));
}
