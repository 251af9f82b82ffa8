name: action-takes-reserved-capability
description: An action asks for a capability that is kept for the ledger's records.
requirements: [FMT-4]
level: 4
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: ["*"]}
writer:
  steps:
    - append:
        actions:
          - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - append:
        actions:
          - {tool: {name: billing, capability: agentboundary.ledger.policies}}
      refusal: required
expect: {}
