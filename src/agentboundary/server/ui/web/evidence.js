// The report's own views, over a source that asks the server.

import { call } from "./api.js";
import { ledgerList } from "./ledgers.js";
import { addressOf, failure, unreadReceipt } from "./parts.js";
import { readAddress } from "./shared/address.js";
import { barSeconds } from "./shared/chart.js";
import { el, fill } from "./shared/dom.js";
import { showEvidence } from "./shared/evidence.js";

const TYPING_MILLISECONDS = 150;

function serverSource(summary) {
  let latest;
  const ask = (name, question) => call(`evidence/${name}`, { snapshot: summary.snapshot, ...question });
  return {
    takesConditions: true,
    summary: async () => summary,
    rows: (filter, offset, limit) => ask("rows", { filter, offset, limit }),
    receipt: (key) => ask("receipt", { key }).catch(unreadReceipt),
    async counts(filter) {
      latest = filter;
      if (filter.text) await new Promise((resolve) => setTimeout(resolve, TYPING_MILLISECONDS));
      // Nobody waits for the answer to a half-typed search, which would take its turn on the server.
      if (filter.text && latest !== filter) return new Promise(() => {});
      const { period, ...answer } = await ask("counts", { filter });
      const seconds = period ? barSeconds(period[0] * 1000, period[1] * 1000) : 1;
      const bars = period ? await ask("chart", { filter, seconds }) : [];
      const dated = bars.flatMap((bar) => Object.values(bar.counts)).reduce((sum, count) => sum + count, 0);
      return { ...answer, timeline: { seconds, bars, undated: answer.total - dated } };
    },
  };
}

export async function show(root, _session, signal) {
  const ledger = readAddress("ledger");
  const { given, ledgers } = await call("ledgers");
  if (!ledger && !given.length) return fill(root, ledgerList("evidence", "Evidence", "Choose a ledger. It is verified before anything is shown.", ledgers));
  let drawing;

  async function verify(again) {
    drawing?.abort();
    drawing = new AbortController();
    fill(root, el("p", { class: "empty", role: "status" }, "Verifying…"));
    const views = el("div");
    const source = serverSource(await call("evidence", { ledger, again }));
    const anew = el("button", { class: "small", onclick: () => verify(true).catch((error) => fill(root, failure(error))) }, "Verify again");
    const up = ledger && el("a", { class: "up", href: addressOf({ view: "evidence" }) }, given.length ? "← The evidence that you named" : "← All ledgers");
    if (signal.aborted) return;
    fill(root, up, views);
    await showEvidence(views, source, { signal: AbortSignal.any([signal, drawing.signal]) });
    views.querySelector(".contents").append(anew);
  }
  await verify(false);
}
