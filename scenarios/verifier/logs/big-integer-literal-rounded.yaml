name: big-integer-literal-rounded
description: The arguments file holds a big integer as a bare literal, which stands for its digits.
requirements: [LOG-7]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {account: 9007199254740993}}
  tamper:
    - {op: replace_text, file: arguments.jsonl, find: '"9007199254740993"', with: "9007199254740993"}
expect:
  conformance_level: 3
  verdict: consistent
  failures: []
