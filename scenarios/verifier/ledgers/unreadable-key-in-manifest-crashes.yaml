name: unreadable-key-in-manifest-crashes
description: No key is given, and the one in ledger.json is no key.
requirements: [LED-2, LED-12]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {trust: []}
  tamper:
    - {op: replace_text, file: ledger.json, find: "example.test+", with: ""}
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
