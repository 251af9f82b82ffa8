name: bad-second-signature-tolerated
description: The trusted key's right signature is followed by a wrong one under the same name and key id.
requirements: [LED-13]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043}}
  ledger: {}
  tamper:
    - {op: append_text, file: checkpoint, text: "— example.test doHJagAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=\n"}
expect:
  conformance_level: 4
  verdict: failed
  failures: [CHECKPOINT_INVALID]
