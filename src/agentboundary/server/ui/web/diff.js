// One changed file: its name, what stands in its way, and its patch with line numbers.

import { code, failure, notice, whileBusy } from "./parts.js";
import { badge, el, fill, foreign } from "./shared/dom.js";
import { counted, number } from "./shared/words.js";

const KINDS = { added: ["good", "Added"], modified: ["calm", "Modified"], deleted: ["bad", "Deleted"] };
const LINE_CLASSES = { "+": "added", "-": "removed", "\\": "remark" };
const MODES = { 120000: "This is a symbolic link, and the text is where it leads.", 100755: "This file is executable.", 160000: "This is a submodule." };
const FIRST_LINES = 200;
const FILES_AT_ONCE = 100;

/** Draws the first items, with a button for the next ones. */
export function inBatches(items, draw, noun) {
  const list = el("div");
  const more = el("button", { class: "more", onclick: add });
  function add() {
    list.append(...items.slice(list.children.length, list.children.length + FILES_AT_ONCE).map(draw));
    const left = items.length - list.children.length;
    more.hidden = !left;
    fill(more, `Show more: ${counted(left, noun)} left`);
  }
  add();
  return [list, more];
}

export function isPartlyShown({ patch }) {
  return !patch || patch.lines_left > 0 || patch.text.includes("\nBinary files ");
}

export function obstacles(change) {
  const way = change.forceable ? "The diff is against the project as it is now, so it shows what landing would overwrite." : "It cannot land as it is. Mend that, or discard it.";
  return [
    change.conflict && notice("warn", "Conflict:", foreign(change.conflict), ". ", way),
    change.guard && notice("bad", "Guarded:", foreign(change.guard), ", so it cannot land. Discard it, or apply it by hand once you have read it."),
  ];
}

/** `load(lines)` fetches that much of the patch. `chooser` is a checkbox, and `extra` goes above the patch. */
export function fileView(file, load, { chooser, extra } = {}) {
  const [body, size] = [el("div"), el("span", { class: "size" })];

  function draw(patch) {
    file.patch = patch;
    const fetchMore = () => whileBusy(body, () => load(patch ? patch.lines * 5 : FIRST_LINES)).then(draw, (error) => body.append(failure(error)));
    const label = patch ? `Show more: ${counted(patch.lines_left, "line")} left` : "Show the diff";
    fill(body, patch && patchView(patch.text, file), (!patch || patch.lines_left > 0) && el("button", { class: "more", onclick: fetchMore }, label));
    fill(size, patch?.added > 0 && el("span", { class: "good" }, `+${number(patch.added)}`), patch?.removed > 0 && el("span", { class: "bad" }, `−${number(patch.removed)}`));
  }
  draw(file.patch);
  return el(
    "article",
    { class: "file", "data-path": file.path },
    el("header", {}, el("label", {}, chooser, code(file.path + (file.is_folder ? "/" : ""))), file.detail && el("small", {}, foreign(file.detail)), size, badge(...KINDS[file.kind])),
    obstacles(file),
    file.is_dependency && el("p", { class: "remark" }, "Its files are not shown, so it does not land from here. To land it: ", code("agentboundary sandbox commit --dependencies")),
    extra,
    body,
  );
}

function patchView(text, file) {
  const rows = [];
  let [before, after, isInHunk] = [0, 0, false];
  const row = (kind, old, now, mark, content) => rows.push(el("div", { class: `line ${kind}` }, el("span", { "data-text": old }), el("span", { "data-text": now }), el("span", { "data-text": mark }), content));
  const remark = (...content) => rows.push(el("p", { class: "remark" }, content));
  for (const line of text.replace(/\n$/, "").split("\n")) {
    const hunk = /^@@ -(\d+)(?:,\d+)? \+(\d+)/.exec(line);
    if (hunk) {
      [before, after, isInHunk] = [Number(hunk[1]), Number(hunk[2]), true];
      if (before > 1 || after > 1) row("hunk", "", "", "", code(line));
    } else if (line.startsWith("diff --git ")) isInHunk = false;
    else if (isInHunk && line[0] === "\\") row("remark", "", "", "", code(line.slice(2)));
    else if (isInHunk) row(LINE_CLASSES[line[0]] ?? "", line[0] === "+" ? "" : before++, line[0] === "-" ? "" : after++, line[0], foreign(line.slice(1), { code: true, lines: true }));
    else if (line.startsWith("Binary files ")) remark(binaryText(file));
    else if (/^(new file|new) mode /.test(line)) {
      const mode = line.split(" ").at(-1);
      if (mode !== "100644" || line.startsWith("new mode")) remark(MODES[mode] ?? `Its mode becomes ${mode.slice(-3)}.`);
    } else if (/^index \S+ 120000$/.test(line)) remark(MODES[120000]);
    else if (line.startsWith("# ")) remark(foreign(line.slice(2)));
  }
  return rows.length > 0 && el("div", { class: "patch" }, rows);
}

function binaryText({ sizes, sha256 }) {
  const bytes = sizes?.filter((size) => size != null).map((size) => counted(size, "byte"));
  return ["This file is binary or very large, so its content is not shown. ", bytes && `Size: ${bytes.join(" → ")}. `, sha256 && ["SHA-256: ", code(sha256)]];
}
