// Builds elements. Every string goes in as text, with its invisible characters spelt out.

// Controls, direction marks, unusual spaces and whatever else draws nothing. Persian and Indic scripts need
// a joiner between two letters, and an emoji its selector, so those stay.
const INVISIBLE = new RegExp(
  String.raw`(?!(?<=[\p{sc=Arabic}\p{sc=Devanagari}\p{scx=Beng}])[\u200c\u200d][\p{sc=Arabic}\p{sc=Devanagari}\p{scx=Beng}])` +
    String.raw`(?!(?<=\p{Extended_Pictographic})\ufe0f)(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]`,
  "gu",
);
const NAMED = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };
const MOST_MARKED = 2000;

function escapeOf(character) {
  const code = character.codePointAt(0).toString(16);
  return NAMED[character] ?? (code.length > 4 ? `\\u{${code}}` : `\\u${code.padStart(4, "0")}`);
}

/** The text as one line of visible characters. */
export function printable(text) {
  return String(text).replace(INVISIBLE, escapeOf);
}

/**
 * Makes an element: `el("p", {class: "note", onclick}, "text", child, [more])`.
 * Attributes and children that are null, undefined or false are left out.
 */
export function el(name, attributes = {}, ...children) {
  const element = document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replaces an element's children, which are given as to `el`. */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false && child !== "") element.append(child instanceof Node ? child : printable(child));
  }
  return element;
}

/**
 * Somebody else's text, isolated so that its direction cannot move what is around it. An escape is marked,
 * which tells it from the same characters typed out. `code` is always laid out from the left, as a shell reads
 * it. `lines` keeps line breaks and tabs.
 */
export function foreign(text, { code = false, lines = false } = {}) {
  const element = el("bdi", { class: [code && "code", lines && "lines"].filter(Boolean).join(" ") || null, dir: code && "ltr" });
  const whole = String(text ?? "");
  const isKept = (character) => lines && (character === "\n" || character === "\t");
  let end = 0;
  let marked = 0;
  for (const { 0: character, index } of whole.matchAll(INVISIBLE)) {
    if (isKept(character)) continue;
    if (++marked > MOST_MARKED) break;
    element.append(whole.slice(end, index), el("span", { class: "escape" }, escapeOf(character)));
    end = index + character.length;
  }
  element.append(whole.slice(end).replace(INVISIBLE, (character) => (isKept(character) ? character : escapeOf(character))));
  return element;
}

/** A titled part of a page. */
export function section(id, title, ...content) {
  return el("section", { id, "aria-labelledby": `${id}-title` }, el("h2", { id: `${id}-title`, tabindex: -1 }, title), content);
}

/** A list of `[name, value]` pairs. Those without a value are left out. */
export function facts(pairs, className = "facts") {
  const given = pairs.filter((pair) => pair && pair[1] != null && pair[1] !== "" && pair[1] !== false);
  return el("dl", { class: className }, given.map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value))));
}

/** A short label in one of the tones: good, bad, warn, calm or plain. */
export function badge(tone, text) {
  return el("span", { class: `badge ${tone}` }, text);
}

/** Scrolls to a section and moves the keyboard there, without touching the address. */
export function goTo(id) {
  document.getElementById(id).scrollIntoView();
  document.getElementById(`${id}-title`).focus({ preventScroll: true });
}
