name: escalated-long-decimal-rejected
description: An emitter that takes a long decimal for text escalates, which is no fault.
requirements: [DEC-2]
role: verifier
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      limit: {field: amount, max: 99.99}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {amount: "99.989999999999999999e0"}
  inject:
    - {op: mutate_field, path: policy.decision, value: escalate}
    - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
expect:
  conformance_level: 4
  failures: []
