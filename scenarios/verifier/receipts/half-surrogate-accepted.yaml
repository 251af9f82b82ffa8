name: half-surrogate-accepted
description: Half a surrogate pair is not Unicode text.
requirements: [ERR-12]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: replace_text, find: back-office, with: 'back-\ud83d'}]
expect:
  conformance_level: 1
  failures: [INVALID_JSON]
