// The pending sandboxes, and one of them: its commits, its other changes, and the calls that led to them.

import { call } from "./api.js";
import { callsView, ledgerPanel, mentions } from "./calls.js";
import { fileView, inBatches, obstacles } from "./diff.js";
import { confirmChoice } from "./landing.js";
import { addressOf, block, code, emptyState, failure, lastName, notice, pageHead, relativeTime, runningBadge } from "./parts.js";
import { readAddress } from "./shared/address.js";
import { badge, el, fill, foreign, section } from "./shared/dom.js";
import { counted, number } from "./shared/words.js";

const REF_TYPES = { branch: "Branch", tag: "Tag", stash: "Stash", head: "Detached HEAD", ref: "Ref", repository: "New repository" };

export async function show(root, _session, signal) {
  const id = readAddress("sandbox");
  await (id ? showSandbox(root, id, signal) : showList(root));
}

async function showList(root) {
  const sandboxes = await call("sandboxes");
  const item = (one) =>
    el(
      "li",
      {},
      one.problem
        ? el("div", {}, el("strong", {}, one.id), " ", badge("bad", "Damaged"), el("small", {}, foreign(one.problem)), code(`agentboundary sandbox discard ${one.id}`))
        : el(
            "a",
            { href: addressOf({ view: "review", sandbox: one.id }) },
            el("span", { class: "row" }, el("strong", {}, foreign(lastName(one.source))), one.is_running ? runningBadge() : badge("calm", "Ready for review")),
            el("span", { class: "row" }, el("small", {}, code(one.source), " · ", code(one.id)), el("small", {}, relativeTime(one.created_at))),
          ),
    );
  const none = emptyState("Nothing to review", el("p", {}, "What an agent changes under ", code("agentboundary agent"), " or ", code("agentboundary sandbox run"), " waits here until you land it."));
  fill(root, pageHead("Review", "A sandbox's changes stay out of your project until you land them."), sandboxes.length ? el("ul", { class: "plain picks" }, sandboxes.map(item)) : none);
}

async function showSandbox(root, id, signal, message) {
  const back = el("a", { class: "up", href: addressOf({ view: "review" }) }, "← All sandboxes");
  let sandbox;
  try {
    sandbox = await call("sandbox", { id });
  } catch (error) {
    return fill(root, back, message, failure(error));
  }
  const calls = await call("sandbox/calls", { id }).catch((error) => ({ calls: [], error }));
  const { refs, files, shown } = sandbox;
  const chosen = new Set();
  const commits = refs.flatMap((ref) => ref.commits);
  const committed = new Set(commits.flatMap((commit) => commit.files.map(({ path }) => path)));
  const onEnd = (outcome, isGone) => (scrollTo(0, 0), isGone ? fill(root, back, outcome) : showSandbox(root, id, signal, outcome));
  const button = (verb, style) => el("button", { class: style, onclick: () => confirmChoice(verb, sandbox, chosen.size ? [...chosen] : null, onEnd) });
  const [discard, land, summary] = [button("discard", "danger"), button("land", "primary"), el("p", { role: "status" })];

  function count() {
    const all = [commits.length > 0 && counted(commits.length, "commit"), files.length > 0 && counted(files.length, "uncommitted change")].filter(Boolean).join(" and ");
    fill(summary, chosen.size ? `${number(chosen.size)} selected` : all || (refs.length ? counted(refs.length, "ref") : "Nothing is pending"));
    fill(discard, chosen.size ? "Discard selected" : "Discard all");
    fill(land, chosen.size ? "Land selected" : "Land all");
    discard.disabled = !shown;
    land.disabled = !shown || !(sandbox.is_interrupted || [...refs, ...files].some((change) => !change.is_dependency));
  }
  const chooser = ({ path }) => shown && el("input", { type: "checkbox", onchange: ({ target }) => (target.checked ? chosen.add(path) : chosen.delete(path), count()) });
  const loader = (path, commit) => (lines) => call("sandbox/patch", { id, shown, path, lines, commit: commit?.id, merged_from: commit?.merged_from });
  const clashes = new Map(sandbox.unlisted_conflicts.map(({ path, conflict }) => [path, conflict]));
  const clash = ({ path }) => clashes.has(path) && notice("warn", "Conflict:", foreign(clashes.get(path)), ". This diff does not show that. To keep both, land the commits on a new branch.");

  function commitView(commit) {
    const [subject, ...rest] = commit.message.split("\n");
    const body = rest.join("\n").replace(/^\n+/, "");
    const merge = commit.merged_from && [" · a merge, compared with ", code(commit.merged_from.slice(0, 12))];
    return el(
      "div",
      { class: "commit" },
      el("h3", {}, foreign(subject)),
      el("p", { class: "note" }, code(commit.id.slice(0, 12)), " · ", foreign(commit.author), merge),
      body && el("p", { class: "message" }, foreign(body, { lines: true })),
      mentions(calls.calls, subject, "commit"),
      inBatches(commit.files, (file) => fileView(file, loader(file.path, commit), { extra: [clash(file), mentions(calls.calls, file.path, "file")] }), "file"),
    );
  }
  const refView = (ref) =>
    el(
      "div",
      { class: "ref", "data-path": ref.path },
      el("header", {}, el("label", {}, chooser(ref), el("strong", {}, foreign(ref.path.replace(/^refs\/(heads|tags)\//, "")))), badge("plain", REF_TYPES[ref.type]), el("small", {}, ref.count ? counted(ref.count, "commit") : ref.new && ["at ", code(ref.new.slice(0, 12))])),
      obstacles(ref),
      ref.problem && notice("bad", "Not all of it can be shown:", foreign(ref.problem)),
      ref.message && block(ref.message.trimEnd()),
      !ref.problem && ref.commits.length < ref.count && el("p", { class: "note" }, "Commits that it shares with another ref are shown above."),
      inBatches(ref.commits, commitView, "commit"),
    );
  const onTop = (file) => committed.has(file.path) && el("p", { class: "remark" }, "This is on top of the commits. Landing the file alone also brings what they changed in it.");
  const uncommitted = (file) => fileView(file, loader(file.path), { chooser: chooser(file), extra: [onTop(file), mentions(calls.calls, file.path, "file")] });
  const tally = (test, tone, words) => ((found) => found > 0 && badge(tone, words(found)))([...refs, ...files, ...sandbox.unlisted_conflicts].filter(test).length);

  count();
  fill(
    root,
    back,
    pageHead(foreign(lastName(sandbox.source)), [code(sandbox.source), " · ", code(sandbox.id), " · started ", relativeTime(sandbox.created_at)], el("button", { onclick: () => showSandbox(root, id, signal) }, "Refresh")),
    message,
    !shown && notice("calm", "This sandbox is in use.", "Its changes may still move, so nothing can be landed or discarded until it has stopped."),
    sandbox.is_interrupted && notice("warn", "An earlier landing was interrupted.", "This shows what has not landed yet. Landing anything finishes that one first."),
    el("div", { class: "card decide" }, summary, tally((c) => c.conflict, "warn", (n) => counted(n, "conflict")), tally((c) => c.guard, "bad", (n) => `${number(n)} guarded`), el("div", { class: "actions" }, discard, land)),
    el(
      "div",
      { class: "beside" },
      el("div", {}, refs.length > 0 && section("commits", "Commits", refs.map(refView)), files.length > 0 && section("files", refs.length ? "Not committed" : "Changed files", inBatches(files, uncommitted, "file"))),
      callsView(calls, sandbox.ledger),
    ),
    ledgerPanel(sandbox.ledger, signal).element,
  );
}
