name: blocked-escalation-rejected
description: An escalation that did not run needs no approval.
requirements: [VER-1, VER-10]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: escalate, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  conformance_level: 4
  failures: []
