name: history-of-numbers-accepted
description: The history in ledger.json holds something that is no key change.
requirements: [KEY-2, KEY-5]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}, {kind: key, after: 1, changes: [{from: holder, to: second}]}]}
  tamper:
    - {op: replace_text, file: ledger.json, find: "\"key_changes\": [", with: "\"key_changes\": [7, "}
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_CHANGE_INVALID]
