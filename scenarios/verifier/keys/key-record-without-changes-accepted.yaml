name: key-record-without-changes-accepted
description: A key record's changes are not notes.
requirements: [KEY-2, KEY-5]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}, {kind: key, after: 1, content: {changes: [7]}}]}
expect:
  conformance_level: 4
  verdict: failed
  failures: [KEY_CHANGE_INVALID]
