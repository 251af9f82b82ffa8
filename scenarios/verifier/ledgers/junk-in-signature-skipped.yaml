name: junk-in-signature-skipped
description: The signature has a character that is not base64, which lenient decoders skip.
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
    - {op: replace_text, file: checkpoint, find: "— example.test ", with: "— example.test !"}
expect:
  conformance_level: 4
  verdict: failed
  failures: [CHECKPOINT_INVALID]
