name: conflicting-orphans-spoil-log
description: Two lines of arguments disagree, and name none of the receipts.
requirements: [LOG-12]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions: [{tool: {name: billing, capability: payments.refund}}]
  tamper:
    - op: append_text
      file: arguments.jsonl
      text: '{"receipt_id": "668c89d7-48f0-85bb-bdb1-7e9f533f6c46", "arguments": {"a": 1}}

    {"receipt_id": "668c89d7-48f0-85bb-bdb1-7e9f533f6c46", "arguments": {"a": 2}}

    '
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
