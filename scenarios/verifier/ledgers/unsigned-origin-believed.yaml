name: unsigned-origin-believed
description: The unsigned ledger.json names another origin than the checkpoint and the earlier one.
requirements: [LED-2, LED-17]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043}}
  ledger: {since: 1}
  tamper:
    - {op: replace_text, file: ledger.json, find: example.test/ledger, with: example.test/other}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
