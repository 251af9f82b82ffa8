name: copies-with-other-policies-accepted
description: The holder signed the same receipts twice, with different text for their policy.
requirements: [LED-22, LED-23]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {}
  tamper:
    - {op: copy_ledger}
    - {op: replace_text, file: policies/000001-refunds-3.json, find: "\"payments.refund\"", with: "\"payments.*\""}
    - {op: sign, key: holder}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEDGER_FORKED]
