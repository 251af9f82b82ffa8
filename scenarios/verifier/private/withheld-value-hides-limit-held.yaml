name: withheld-value-hides-limit-held
description: The amount is in clear, and a long decimal may be escalated, whatever else is withheld.
requirements: [PRV-6, DEC-2]
setup:
  policies:
    - {name: refunds, version: '1', rule: allow, capabilities: [payments.refund], limit: {field: total, max: 50}}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments:
        total: '1.000000000000000001e0'
        email: '[sealed:457eb84ff3522468844ed49fca917b9011089d80ee0347ce3de66b246c962899:2f348d36f7f9391e]'
      openings: null
      inject:
        - {op: mutate_field, path: policy, value: {name: refunds, version: '1', decision: escalate}}
        - {op: mutate_field, path: execution.status, value: blocked, recompute_hash: true}
    - tool: {name: billing, capability: payments.refund}
      arguments:
        total: 90
        email: '[sealed:457eb84ff3522468844ed49fca917b9011089d80ee0347ce3de66b246c962899:0b1de1caa2d6805b]'
      openings: null
    - tool: {name: billing, capability: payments.refund}
      arguments:
        total: 9
        email: '[sealed:457eb84ff3522468844ed49fca917b9011089d80ee0347ce3de66b246c962899:d58fa88026bc1d99]'
      openings: null
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
