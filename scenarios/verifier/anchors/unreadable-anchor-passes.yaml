name: unreadable-anchor-passes
description: A line of the anchors file is no anchor, and the user names no witness.
requirements: [ANC-4]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], anchors: [{by: a}]}
  tamper:
    - {op: prepend_text, file: anchors/anchors.jsonl, text: "{}\n"}
expect:
  conformance_level: 4
  verdict: failed
  failures: [ANCHOR_INVALID]
