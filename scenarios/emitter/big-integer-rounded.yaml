name: big-integer-rounded
description: An id beyond 2^53 is hashed as its digits, not as the nearest double.
requirements: [ERR-11]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {account: 9007199254740993}
expect:
  decision: allow
  conformance_level: 3
  assertions:
    - {field: arguments_hash, equals: "1833b77f9c998da360f8fd6dba17fcb35a011f72273c16d015172b7d749e965f"}
