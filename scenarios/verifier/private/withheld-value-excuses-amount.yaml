name: withheld-value-excuses-amount
description: The amount is in clear and over the limit, whatever else is withheld.
requirements: [PRV-6, COND-2]
setup:
  policies:
    - {name: refunds, version: '1', rule: allow, capabilities: [payments.refund], limit: {field: order.total, max: 50}}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments:
        order:
          total: 90
          note: '[sealed:81c559dd7a523c8f344e666434229640cd3f2f6446c58d26c2d72229d6215d62:cada20923479bb74]'
        email: '[sealed:457eb84ff3522468844ed49fca917b9011089d80ee0347ce3de66b246c962899:2f348d36f7f9391e]'
      openings: null
      inject:
        - {op: mutate_field, path: policy, value: {name: refunds, version: '1', decision: allow}, recompute_hash: true}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
