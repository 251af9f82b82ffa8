name: producers-refusal-called-downgrade
description: A producer refused a call that it could not read. That lets nothing past the approved policies.
requirements: [LOG-14]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {order: A-1042, cents: 2500}
      inject:
        - {op: mutate_field, path: policy, value: {name: agentboundary.unreadable, version: "1", decision: deny}}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
