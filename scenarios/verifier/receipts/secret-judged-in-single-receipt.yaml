name: secret-judged-in-single-receipt
description: The decision depends on a secret, whose marker is not its value.
requirements: [PRV-6]
role: verifier
setup:
  policies:
    - {name: refunds, version: '1', rule: allow, capabilities: [payments.refund], when: arguments.token == 't0'}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {token: '[secret:741408264f8b8efee63b7ccd7cb5b740cf7b46b213074b0860bd2670940b9ae2:406ff863d9c44c31]'}
  inject:
    - {op: mutate_field, path: policy, value: {name: refunds, version: '1', decision: allow}}
    - {op: mutate_field, path: execution.status, value: success, recompute_hash: true}
expect:
  conformance_level: 4
  failures: []
