name: string-functions-misjudged
description: A size counts code points, and a pattern is RE2 that may match anywhere.
requirements: [COND-3, COND-6, ERR-8]
role: verifier
setup:
  policies:
    - name: refunds
      version: "3"
      rule: allow
      capabilities: [payments.refund]
      when: >-
        size(arguments.note) == 6 && size(bytes(arguments.note)) == 10 && arguments.note.contains('b') &&
        arguments.note.startsWith('a') && arguments.note.endsWith('c') && arguments.note.matches('(?i)B[[:alpha:]]') &&
        !arguments.note.matches(r'\d')
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {note: "a\U0001F600\u0663 bc"}
expect:
  conformance_level: 4
  failures: []
  assertions:
    - {field: policy.decision, equals: allow}
