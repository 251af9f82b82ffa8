name: proofs-that-continue-ledger-called-fork
description: Two proofs continue an export without a gap.
requirements: [LED-23, LED-20]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger: {records: [{}], more: [{size: 4, proof: 4}, {proof: 5}], whole: true}
  tamper:
    - {op: delete_line, line: 5}
    - {op: delete_line, line: 4}
    - {op: sign, key: holder}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
