name: unsigned-policy-called-verified
description: A policy is added after the checkpoint.
requirements: [LED-15]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
  ledger: {}
  tamper:
    - op: write_file
      file: policies/000002-refunds-4.json
      text: '{"capabilities":["payments.refund"],"name":"refunds","rule":"allow","version":"4"}'
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
