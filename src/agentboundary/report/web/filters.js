// The form that narrows the receipts, and the filter in words.

import { EXACT_FIELDS, isOffered, setFilter, writeAddress } from "./address.js";
import { el, fill, foreign } from "./dom.js";
import { decisionLabel, outcomeLabel, shortened } from "./words.js";

const MOST_CHOICES = 2000;
const NAMES = { capability: "Capability", actor: "Actor", outcome: "Outcome", decision: "Decision", approver: "Approver" };

/** A value of one of the exact fields, as people read it. */
export function valueLabel(field, value) {
  return field === "outcome" ? outcomeLabel(value) : field === "decision" ? decisionLabel(value) : shortened(value);
}

/** `show` takes the filter, and the counts of all receipts, whose values the lists offer. */
export function filterForm(summary) {
  const change = (name, value, options) => writeAddress({ [name]: value, page: "" }, options);
  const onchange = ({ target }) => change(target.name, target.value);
  const controls = {
    text: el("input", { type: "search", name: "text", dir: "auto", placeholder: "Words, or a receipt's id", oninput: ({ target }) => change("text", target.value, { replace: true }) }),
    ...Object.fromEntries(EXACT_FIELDS.map((name) => [name, el("select", { name, onchange })])),
    from: el("input", { type: "date", name: "from", max: "9999-12-31", onchange }),
    to: el("input", { type: "date", name: "to", max: "9999-12-31", onchange }),
    ...(isOffered("where") && { where: el("input", { type: "search", name: "where", dir: "ltr", spellcheck: "false", placeholder: "arguments.amount > 500", onchange }) }),
  };
  const marked = el("input", { type: "checkbox", name: "marked", onchange: () => change("marked", marked.checked ? "1" : "") });
  const clear = el("button", { type: "button", class: "link", onclick: () => (setFilter({}), controls.text.focus()) }, "Clear the filter");
  const labels = { text: "Search", ...NAMES, from: "From (UTC)", to: "To (UTC)", where: "Condition, in CEL (press Enter)" };
  const hasMarks = summary.findings.some((kind) => kind.findings.some((finding) => finding.leads.length));
  const element = el(
    "form",
    { class: "filters", role: "search", onsubmit: (event) => event.preventDefault() },
    Object.entries(controls).map(([name, control]) => el("label", { class: name }, el("span", {}, labels[name]), control)),
    el("div", { class: "toggles" }, hasMarks && el("label", { class: "check" }, marked, "Only those with findings"), clear),
  );
  let offered;

  function show(filter, choices) {
    for (const name of EXACT_FIELDS) {
      const option = (value) => el("option", { value }, valueLabel(name, value));
      if (offered !== choices) fill(controls[name], el("option", { value: "" }, "Any"), choices[name].slice(0, MOST_CHOICES).map(([value]) => value).sort().map(option));
      if (filter[name] && ![...controls[name].options].some(({ value }) => value === filter[name])) controls[name].append(option(filter[name]));
    }
    offered = choices;
    for (const [name, control] of Object.entries(controls)) {
      if (control.value !== (filter[name] ?? "")) control.value = filter[name] ?? "";
    }
    marked.checked = Boolean(filter.marked);
    clear.hidden = Object.keys(filter).length === 0;
  }
  return { element, show };
}

export function filterInWords(filter) {
  const parts = [
    ...EXACT_FIELDS.map((name) => filter[name] && [`${name} is “`, foreign(valueLabel(name, filter[name])), "”"]),
    filter.from && `from ${filter.from} (UTC)`,
    filter.to && `to the end of ${filter.to} (UTC)`,
    filter.text && ["containing “", foreign(filter.text), "”"],
    filter.where && ["where ", foreign(filter.where, { code: true })],
    filter.marked && "named by a finding",
  ].filter(Boolean);
  return parts.length ? ["Filter: ", parts.map((part, index) => [index > 0 && "; ", part]), "."] : "No filter.";
}
