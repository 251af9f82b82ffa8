name: sealed-value-fails-single-receipt
description: A value is sealed, and one receipt comes without openings.
requirements: [PRV-6]
role: verifier
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {email: '[sealed:8255805ac059383db1ec9f302155541fb52cb69b603eaf29b60ef9868c9e83b2:795a8102053d3316]'}
expect:
  conformance_level: 4
  failures: []
