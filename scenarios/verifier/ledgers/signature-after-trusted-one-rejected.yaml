name: signature-after-trusted-one-rejected
description: An unknown key's signature follows the trusted one, as a witness's does.
requirements: [LED-8]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043}}
  ledger: {}
  tamper:
    - {op: append_text, file: checkpoint, text: "— example.test/witness AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=\n"}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
