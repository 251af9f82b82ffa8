name: missing-set-excuses-retired-key
description: A record of another kind is gone, which does not excuse the retired key.
requirements: [KEY-6, FMT-5]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}, seconds: 301}
  ledger: {records: [{}, {kind: key, after: 2, changes: [{from: holder, to: second}], seconds: 301}]}
  tamper:
    - {op: remove_file, file: records/0.json}
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_RETIRED]
