// The source (see evidence.js) over the data that report/page.py put into this file.

import { EXACT_FIELDS } from "./address.js";
import { barSeconds } from "./chart.js";
import { counted, decisionLabel, number, outcomeLabel, timeText } from "./words.js";

const DAY = 86400_000;

async function unpack(element) {
  const text = element.textContent;
  const bytes = Uint8Array.fromBase64?.(text) ?? Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

export function fileSource() {
  const contents = JSON.parse(document.getElementById("contents").textContent);
  const blocks = (name) => [...document.querySelectorAll(`script.${name}`)];
  const everyRow = readRows(blocks("rows"), contents.fields);
  const listed = everyRow.then((rows) => rows.filter((row) => row.is_action).sort((a, b) => (a.time ?? Number.MAX_VALUE) - (b.time ?? Number.MAX_VALUE)));
  let searchable;
  const prepareSearch = () => (searchable ??= everyRow.then((rows) => addSearchText(rows, contents.summary.holds ? blocks("arguments") : [])));
  listed.then(() => setTimeout(prepareSearch, 300));
  let latest = {};

  async function matching(filter) {
    if (filter.text) await prepareSearch();
    const rows = await listed;
    const question = JSON.stringify(filter);
    if (latest.question !== question) latest = { question, rows: testsOf(filter).reduce((left, test) => left.filter(test), rows) };
    return latest.rows;
  }

  return {
    summary: async () => contents.summary,
    rows: async (filter, offset, limit) => (await matching(filter)).slice(offset, offset + limit),

    async counts(filter) {
      const rows = await matching(filter);
      const absent = Object.keys(filter).length ? null : contents.absent;
      const counts = Object.fromEntries(EXACT_FIELDS.map((field) => [field, tally(rows, field)]));
      return { total: rows.length, counts, timeline: timeline(rows, absent), limits: limitsOf(filter, contents) };
    },

    async receipt(key) {
      const row = (await everyRow).find((each) => each.key === key);
      if (!row) return null;
      const part = async (name) => (await unpack(blocks(name)[row.block]))[row.index];
      const [text, note, votes, file, line] = await part("details");
      return { row, text, votes, file, line, arguments: await part("arguments"), arguments_note: note || contents.arguments_note };
    },
  };
}

async function readRows(blocks, fields) {
  const at = Object.fromEntries(fields.map((name, position) => [name, position]));
  // One literal gives every row the same compact layout, which a loop over the fields would not.
  const row = (block) => (cells, index) => ({
    block,
    index,
    key: cells[at.key],
    id: cells[at.id],
    mark: cells[at.mark],
    outcome: cells[at.outcome],
    time: cells[at.time],
    capability: cells[at.capability],
    what: cells[at.what],
    target: cells[at.target],
    actor: cells[at.actor],
    on_behalf_of: cells[at.on_behalf_of],
    decision: cells[at.decision],
    policy: cells[at.policy],
    error: cells[at.error],
    approvers: cells[at.approvers],
    approver: cells[at.approvers].join(", "),
    answer: cells[at.answer],
    approved_at: cells[at.approved_at],
    also: cells[at.also],
    late_outcome: cells[at.late_outcome],
    result: cells[at.result],
    is_action: cells[at.is_action],
    searched: "",
  });
  return (await Promise.all(blocks.map(async (element, block) => (await unpack(element)).map(row(block))))).flat();
}

async function addSearchText(rows, argumentBlocks) {
  let texts;
  for (const row of rows) {
    if (row.index === 0) {
      texts = argumentBlocks.length ? await unpack(argumentBlocks[row.block]) : [];
      if (row.block % 10 === 9) await new Promise((resume) => setTimeout(resume)); // the page stays responsive
    }
    const json = texts[row.index] ?? "";
    // As JSON, a quote or a backslash is not what the reader sees.
    const plain = json.includes("\\") ? json.replace(/\\(["\\])/g, "$1") : json;
    const cells = [row.id, row.capability, row.what, row.target, row.actor, row.on_behalf_of, row.policy, row.error, row.late_outcome, row.approver, row.answer];
    row.searched = [...cells, decisionLabel(row.decision), outcomeLabel(row.outcome), row.also, row.result, plain].join("\n").toLowerCase();
  }
}

function testsOf(filter) {
  const [from, to] = [Date.parse(filter.from), Date.parse(filter.to) + DAY];
  const exact = (field) => (field === "approver" ? (row) => row.approvers.includes(filter.approver) : (row) => row[field] === filter[field]);
  return [
    ...EXACT_FIELDS.map((field) => filter[field] && exact(field)),
    filter.from && ((row) => row.time !== null && row.time >= from),
    filter.to && ((row) => row.time !== null && row.time < to),
    filter.marked && ((row) => row.mark),
    ...(filter.text ?? "").toLowerCase().split(/\s+/).map((word) => word && ((row) => row.searched.includes(word))),
  ].filter(Boolean);
}

function tally(rows, field) {
  const counts = new Map();
  const add = (value) => {
    const known = counts.get(value);
    if (known) known[1]++;
    else if (value) counts.set(value, [value, 1]);
  };
  if (field === "approver") for (const row of rows) row.approvers.length && new Set(row.approvers).forEach(add);
  else for (const row of rows) add(row[field]);
  return [...counts.values()].sort((a, b) => b[1] - a[1]);
}

/** The rows are in order of time, with the undated last. */
function timeline(rows, absent) {
  const dated = rows.findLastIndex((row) => row.time !== null) + 1;
  const ends = [rows[0]?.time, rows[dated - 1]?.time, absent?.first, absent?.last].filter((time) => time != null);
  const seconds = barSeconds(Math.min(...ends), Math.max(...ends), absent?.seconds);
  const bars = new Map();
  function add(time, outcome, count) {
    const index = Math.floor(time / 1000 / seconds);
    if (!bars.has(index)) bars.set(index, { start: index * seconds * 1000, counts: {} });
    const { counts } = bars.get(index);
    counts[outcome] = (counts[outcome] ?? 0) + count;
  }
  for (let index = 0; index < dated; index++) add(rows[index].time, rows[index].outcome, 1);
  for (const [time, count] of absent?.spans ?? []) add(time, "absent", count);
  return { seconds, bars: [...bars.values()], undated: rows.length - dated + (absent?.undated ?? 0) };
}

function limitsOf(filter, { summary, absent, arguments_left_out: leftOut }) {
  const kinds = [
    absent.decisive && `${number(absent.decisive)} that were denied or sent to a person`,
    absent.unusual && `${number(absent.unusual)} others that did not succeed`,
    absent.routine && `${number(absent.routine)} that were allowed and succeeded`,
  ];
  const dates = absent.first === null ? "" : `, dated ${timeText(absent.first)} to ${timeText(absent.last)} UTC`;
  const { undated } = summary.period;
  return [
    absent.total &&
      `This file lacks ${number(absent.total)} of the ${counted(summary.receipts, "receipt")} that were checked${dates}: ${kinds.filter(Boolean).join("; ")}. ` +
        "Searches, filters, counts and exports here cannot see them. “agentboundary log” searches all the evidence.",
    filter.text && !summary.holds && "The search cannot see arguments, which are not in this file.",
    filter.text && leftOut && `The search cannot see the arguments of ${counted(leftOut, "receipt")}, for which this file had no room.`,
    (filter.from || filter.to) && undated && `A filter by date leaves out the ${counted(undated, "receipt")} with no known time.`,
  ].filter(Boolean);
}
