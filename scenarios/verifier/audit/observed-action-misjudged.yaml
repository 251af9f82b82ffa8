name: observed-action-misjudged
description: The action was only observed, so the approved policies were neither followed nor broken.
requirements: [LOG-14, LOG-11]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {order: A-1042, cents: 2500}
      inject:
        - {op: mutate_field, path: policy, value: {name: agentboundary.observe-only, version: "1", decision: allow}}
        - {op: mutate_field, path: execution.status, value: success, recompute_hash: true}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
