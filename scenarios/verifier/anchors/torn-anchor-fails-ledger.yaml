name: torn-anchor-fails-ledger
description: The anchors file has an unknown member, a note of a failure and a torn last line.
requirements: [ANC-1]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], anchors: [{by: a}], witnesses: [a]}
  tamper:
    - op: replace_text
      file: anchors/anchors.jsonl
      find: "{\"checkpoint\""
      with: "{\"later\":1,\"failure\":\"timed out\",\"time\":\"2026-06-15T14:23:08Z\",\"checkpoint\""
    - {op: append_text, file: anchors/anchors.jsonl, text: "{\"checkpoint\":\"exam"}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
