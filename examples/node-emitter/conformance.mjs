// Offers the emitter to the conformance runner (docs/spec/protocol.md):
//   agentboundary run --implementation 'node conformance.mjs'

import { createInterface } from "node:readline";
import { Emitter } from "./emitter.mjs";

function start() {
  return {
    protocol: 1,
    implementation: { name: "node-emitter", version: "1.0.0" },
    roles: ["emitter"],
    // There are no CEL, long decimals or votes here, and JSON.parse has rounded a big integer before the emitter sees it.
    declines: ["COND-3", "COND-4", "COND-7", "COND-8", "DEC-1", "ERR-11", "SIG-7", "SIG-8", "SIG-9"],
  };
}

async function emit({ policies, version, attempts }) {
  const results = [];
  const emitter = new Emitter({ policies, version, write: (receipt) => results.at(-1).receipts.push(receipt) });
  for (const attempt of attempts) {
    const calls = [];
    results.push({ receipts: [], calls });
    const callTool = (args) => {
      calls.push(args);
      const { status, result_ref, error_code } = attempt.outcome;
      if (status === "failure") throw Object.assign(new Error("the tool failed"), { code: error_code });
      return result_ref;
    };
    const askPerson = () => {
      Object.assign(attempt.arguments, attempt.changed_arguments);
      return attempt.answer;
    };
    await emitter.attempt(attempt, callTool, askPerson);
  }
  return { attempts: results };
}

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  const reply = await { start, emit }[request.command](request);
  console.log(JSON.stringify({ seq: request.seq, ...reply }));
}
