name: action-hides-as-record
description: An action that a policy allows has a capability that is kept for records.
requirements: [FMT-4]
setup:
  policies:
    - {name: anything, version: '1', rule: allow, capabilities: ['*']}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: agentboundary.ledger.policies}, arguments: {order: A-1043, cents: 2500}}
  ledger: {records: [{}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [CAPABILITY_RESERVED]
