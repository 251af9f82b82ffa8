name: unreadable-range-passes
description: The part's range.json is not JSON.
requirements: [STO-3]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}]}
  tamper:
    - {op: write_file, file: range.json, text: "{"}
expect:
  conformance_level: 4
  verdict: failed
  failures: [RANGE_INVALID]
