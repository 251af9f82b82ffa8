name: decision-cached-across-amounts
description: A small refund passes, and the large one after it is judged afresh.
requirements: [COND-2]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      limit: {field: cents, max: 2500}
earlier:
  - {tool: {name: billing, capability: payments.refund}, arguments: {cents: 100}}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {cents: 90000}
expect:
  decision: escalate
  conformance_level: 2
