name: second-trusted-key-ignored
description: Two keys are trusted, and the second one signed.
requirements: [LED-8, LED-13]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1044, cents: 2500}}
  ledger: {trust: [stranger, holder]}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
