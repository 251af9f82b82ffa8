name: withheld-value-excuses-later-policy
description: The first policy matches on what is in clear, so the second did not decide.
requirements: [PRV-6, LOG-10]
setup:
  policies:
    - {name: small, version: '1', rule: allow, capabilities: [payments.refund], when: arguments.cents < 50}
    - {name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments:
        cents: 1
        email: '[sealed:457eb84ff3522468844ed49fca917b9011089d80ee0347ce3de66b246c962899:2f348d36f7f9391e]'
      openings: null
      inject:
        - {op: mutate_field, path: policy, value: {name: refunds, version: '1', decision: allow}, recompute_hash: true}
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_POLICY_DECISION_MISMATCH]
