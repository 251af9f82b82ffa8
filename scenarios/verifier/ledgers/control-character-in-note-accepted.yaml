name: control-character-in-note-accepted
description: A signed note holds no control characters, even in a signature by an unknown key.
requirements: [LED-6, LED-13]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions: [{tool: {name: billing, capability: payments.refund}}]
  ledger: {}
  tamper: [{file: checkpoint, op: append_text, text: "— some\x01one AAAAAAAA\n"}]
expect:
  conformance_level: 4
  verdict: failed
  failures: [CHECKPOINT_INVALID]
