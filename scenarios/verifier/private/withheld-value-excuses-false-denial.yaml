name: withheld-value-excuses-false-denial
description: The condition holds on what is in clear, so the policy did not deny.
requirements: [PRV-6, COND-4]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund], when: arguments.cents < 5000}]
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments:
        cents: 1
        email: '[sealed:457eb84ff3522468844ed49fca917b9011089d80ee0347ce3de66b246c962899:2f348d36f7f9391e]'
      openings: null
      inject:
        - {op: mutate_field, path: policy, value: {name: refunds, version: '1', decision: deny}}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
