name: condition-cuts-string-at-nul
description: A condition sees the text that follows a NUL.
requirements: [COND-7]
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: >-
        !arguments.note.contains('gift card')
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {note: "refund\0 as a gift card"}
expect:
  decision: deny
  conformance_level: 2
  assertions:
    - {field: policy.name, equals: implicit.deny}
