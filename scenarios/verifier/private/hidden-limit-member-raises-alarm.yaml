name: hidden-limit-member-raises-alarm
description: The amount lies within a sealed object, whose opening is withheld.
requirements: [PRV-6, COND-2]
setup:
  policies:
    - name: limited
      version: "1"
      rule: allow
      capabilities: [payments.refund]
      limit: {field: order.total.cents, max: 5000}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments:
        order: {total: "[sealed:bef96810c9f0b6e8e787613c0c4e48775ea2619b2311318ab638be0f431b0623:f75f4c11f34d49b5]"}
      openings: null
      decision: allow
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
