name: failed-call-rejected
description: A tool that ran and failed leaves a valid receipt.
requirements: [VER-1]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  fails_with: card-expired
expect:
  conformance_level: 4
  failures: []
