name: withheld-amount-raises-alarm
description: The amount is withheld, in one spelling or another, and some amount would be within the limit.
requirements: [PRV-6, COND-5]
setup:
  policies:
    - {name: refunds, version: '1', rule: allow, capabilities: [payments.refund], limit: {field: Order.total, max: 50}}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments:
        Order: {total: '[sealed:457eb84ff3522468844ed49fca917b9011089d80ee0347ce3de66b246c962899:2f348d36f7f9391e]'}
      openings: null
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: refunds, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: payments.refund}
      arguments: {Order: '[sealed:d940519f8f0a39ce6dba2f5eee136f1d32a6ca08dd6b41fd8cc107482d21f020:4722a625a70a599b]'}
      openings: null
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: refunds, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: payments.refund}
      arguments:
        Order: {total: 1}
        order.TOTAL: '[sealed:457eb84ff3522468844ed49fca917b9011089d80ee0347ce3de66b246c962899:d58fa88026bc1d99]'
      openings: null
      follows: 0
      inject:
        - {op: mutate_field, path: policy, value: {name: refunds, version: '1', decision: allow}, recompute_hash: true}
    - tool: {name: billing, capability: payments.refund}
      arguments:
        Order: {total: '[sealed:4613ff723005ebf2820991fbe15bcc3ffa76917bec9ad4fa7ff575fd0859fb9a:7637c5f7526f69ba]'}
      openings: null
      follows: 0
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
