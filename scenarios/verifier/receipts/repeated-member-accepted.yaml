name: repeated-member-accepted
description: One parser reads the first version member and another the last.
requirements: [ERR-12]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: replace_text, find: '{"actor":', with: '{"version":"agentboundary/v9","actor":'}]
expect:
  conformance_level: 1
  failures: [INVALID_JSON]
