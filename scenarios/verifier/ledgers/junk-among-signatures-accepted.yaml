name: junk-among-signatures-accepted
description: A line that is no signature follows the right one.
requirements: [LED-6, LED-13]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions: [{tool: {name: billing, capability: payments.refund}}]
  ledger: {}
  tamper: [{file: checkpoint, op: append_text, text: 'not a signature

        '}]
expect:
  conformance_level: 4
  verdict: failed
  failures: [CHECKPOINT_INVALID]
