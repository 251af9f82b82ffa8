name: begun-upgrade-hides-edited-policy
description: ledger.json states format 2, and a policy under the checkpoint of format 1 was edited.
requirements: [FMT-11, LED-16]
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
    - {op: replace_text, file: policies/000001-refunds-3.json, find: "\"payments.refund\"", with: "\"payments.*\""}
expect:
  conformance_level: 4
  verdict: failed
  failures: [POLICY_STORE_MISMATCH]
