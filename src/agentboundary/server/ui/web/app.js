// The frame of the page: signing in, the bar, and the view that the address names.

import { call, signIn, signOut, takeTokenFromAddress } from "./api.js";
import { addressOf, failure } from "./parts.js";
import { readAddress, writeAddress } from "./shared/address.js";
import { el, fill, foreign } from "./shared/dom.js";

// Each module has `show(root, session, signal)`, and is drawn anew when one of these names changes.
const VIEWS = {
  evidence: ["Evidence", "./evidence.js", ["ledger"]],
  timeline: ["Timeline", "./timeline.js", ["ledger"]],
  approvals: ["Approvals", "./approvals.js", []],
  review: ["Review", "./review.js", ["sandbox"]],
};
const [bar, main] = ["bar", "view"].map((id) => document.getElementById(id));
const isRecorder = location.pathname !== "/";
let session, shown, leaving;

function drawBar(current) {
  const ledger = readAddress("ledger");
  const link = (view) => {
    const href = addressOf(ledger && VIEWS[view][2].includes("ledger") ? { view, ledger } : { view });
    return el("a", { href, "aria-current": view === current && "page" }, VIEWS[view][0]);
  };
  const leave = () => (signOut(), start());
  fill(
    bar,
    el("span", { class: "brand" }, el("img", { src: "icon.svg", alt: "", width: 22, height: 22 }), "agentboundary"),
    session?.views.length > 1 && el("nav", { "aria-label": "Views" }, session.views.map(link)),
    session && el("span", { class: "who" }, foreign(session.approver), isRecorder && el("button", { class: "link", onclick: leave }, "Sign out")),
  );
}

async function follow() {
  if (takeTokenFromAddress()) return start();
  if (!session) return;
  const view = session.views.includes(readAddress("view")) ? readAddress("view") : session.first ?? session.views[0];
  if (readAddress("view") !== view) return writeAddress({ view }, { replace: true });
  const [title, module, names] = VIEWS[view];
  const wanted = JSON.stringify([view, names.map(readAddress)]);
  if (wanted === shown) return;
  shown = wanted;
  leaving?.abort();
  const { signal } = (leaving = new AbortController());
  const root = el("div", { class: `view-${view}` }, el("p", { class: "empty", role: "status" }, "Loading…"));
  document.title = `${title} · agentboundary`;
  drawBar(view);
  fill(main, root);
  scrollTo(0, 0);
  try {
    await (await import(module)).show(root, session, signal);
  } catch (error) {
    if (error.status === 401) return start();
    fill(root, failure(error));
  }
}

function signInView(wasRefused) {
  if (!isRecorder) {
    return el("div", { class: "card sign-in" }, el("h1", {}, "Open your link"), el("p", {}, "This browser is not signed in. Open the link that ", el("code", {}, "agentboundary ui"), " printed when it started. Each start makes a new one."));
  }
  const token = el("input", { type: "password", id: "token", autocomplete: "current-password", required: true });
  const onsubmit = (event) => (event.preventDefault(), signIn(token.value.trim()), start(true));
  return el(
    "form",
    { class: "card sign-in", onsubmit },
    el("h1", {}, "Sign in to approve"),
    el("p", { class: "note" }, "Whoever runs this recorder gives each approver a token. It is kept in this tab only."),
    el("label", { for: "token" }, "Your token"),
    token,
    wasRefused && failure({ message: "That is not the token of one of this recorder's approvers." }),
    el("button", { class: "primary" }, "Sign in"),
  );
}

async function start(isAttempt = false) {
  leaving?.abort();
  session = shown = null;
  try {
    session = await call("session");
    await follow();
  } catch (error) {
    if (error.status === 401) signOut();
    drawBar();
    fill(main, error.status === 401 ? signInView(isAttempt) : failure(error));
    document.getElementById("token")?.focus();
  }
}

takeTokenFromAddress();
addEventListener("hashchange", follow);
start();
