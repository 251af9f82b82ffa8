name: edit-to-large-double-hides-in-rounding
description: The edited literal rounds to the same double, but it is not that double's text.
requirements: [LOG-7]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {mass: 1e+20}}
  tamper:
    - op: replace_text
      file: arguments.jsonl
      find: "100000000000000000000"
      with: "100000000000000000001"
expect:
  conformance_level: 3
  verdict: failed
  failures: [LEVEL_3_ARGUMENTS_HASH_MISMATCH]
