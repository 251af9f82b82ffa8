name: condition-ignores-other-case-in-built-map
description: The condition builds a map with a number as a key, and two more keys that differ only in case.
requirements: [COND-8, COND-4]
setup:
  policies:
    - {name: refunds, version: "1", rule: allow, capabilities: [payments.refund], when: "{1: 1, 'a': 1, 'A': 2}.a == 1"}
action: {tool: {name: billing, capability: payments.refund}}
expect:
  decision: deny
  conformance_level: 2
