name: begun-upgrade-fails-ledger
description: A writer stopped when it had only stated format 2 in ledger.json.
requirements: [FMT-11]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {}
  tamper:
    - {op: replace_text, file: ledger.json, find: "\"format\": 1", with: "\"format\": 2"}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
