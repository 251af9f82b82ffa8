name: retired-key-hides-in-later-part
description: The old key's late receipt is in the second of two parts.
requirements: [KEY-6, STO-6, LED-19]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}, seconds: 400}
  ledger: {records: [{}, {kind: key, after: 3, changes: [{from: holder, to: second}], seconds: 400}], more: [[1, 2]]}
  tamper:
    - {op: keep_lines, line: 3, with_line: 5}
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_RETIRED]
