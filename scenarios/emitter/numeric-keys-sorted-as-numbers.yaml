name: numeric-keys-sorted-as-numbers
description: Keys sort as text, even where the language orders digits by value.
requirements: [HASH-1]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {"10": a, "9": b, "1": c}
expect:
  decision: allow
  conformance_level: 3
  assertions:
    - {field: arguments_hash, equals: "08e315b0878ea7b1690533b0bbc86724654f7dbd87928622123abcf9661975c9"}
