name: null-and-false-dropped-from-hash
description: Empty and false values are part of what was judged.
requirements: [HASH-1]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {note: null, notify: false, fee: 0, memo: "", lines: [], meta: {}}
expect:
  decision: allow
  conformance_level: 3
  assertions:
    - {field: arguments_hash, equals: "4024b15ca5771c771d99118c88fdf83ce5a1527eb7ff8d460bf7f34763d81a42"}
