name: condition-uses-local-hours
description: The fields of a timestamp are in UTC, whatever offset it was written with.
requirements: [COND-3]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: >-
        timestamp(arguments.at).getHours() == 16
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {at: "2026-06-15T01:30:00+09:00"}
expect:
  decision: allow
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: refunds}
