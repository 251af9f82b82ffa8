name: true-decision-of-later-policy-rejected
description: The verifier evaluates the version that the receipt names, not the first in its store.
requirements: [ERR-8]
role: verifier
setup:
  policies:
    - {name: refunds, version: "3", rule: deny, capabilities: [payments.refund]}
    - {name: refunds, version: "2", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject:
    - {op: mutate_field, path: policy.version, value: "2"}
    - {op: mutate_field, path: policy.decision, value: allow}
    - {op: mutate_field, path: execution.status, value: success, recompute_hash: true}
expect:
  conformance_level: 4
  failures: []
