name: proof-leaves-out-stolen-key
description: The proof has no record of the change from the stolen key, so that key may have written the receipt.
requirements: [KEY-9, FMT-12, LED-20]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records: [{}, {kind: key, after: 1, changes: [{from: second, to: third}], seconds: 500}]
    trust: []
    key_changes: [{from: holder, to: second}, {from: second, to: third}]
    trust_file: {keys: [{key: third, owner: Payments}], stolen_keys: [{key: holder, since: "2026-06-15T14:30:00Z"}]}
    proof: {line: 2}
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_STOLEN]
