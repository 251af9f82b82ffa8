name: allow-on-false-condition-accepted
description: The receipt credits a policy whose condition is false on these arguments.
requirements: [COND-3, ERR-8]
role: verifier
setup:
  policies:
    - name: small-refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: "arguments.cents < 100"
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
  inject: [{op: mutate_field, path: policy.name, value: small-refunds, recompute_hash: true}]
expect:
  conformance_level: 4
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
