name: second-opening-line-unchecked
description: A second line for the receipt opens its marker with another value.
requirements: [PRV-5]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      arguments: {email: '[sealed:8255805ac059383db1ec9f302155541fb52cb69b603eaf29b60ef9868c9e83b2:795a8102053d3316]'}
      openings: {00112233445566778899aabbccddeeff: ann}
  tamper:
    - op: append_text
      file: arguments.jsonl
      text: '{"receipt_id": "63ff096c-d07e-8e2f-96aa-7ab3411dc789", "arguments": {"email": "[sealed:8255805ac059383db1ec9f302155541fb52cb69b603eaf29b60ef9868c9e83b2:795a8102053d3316]"}, "openings": {"00112233445566778899aabbccddeeff": "eve"}}

    '
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_3_OPENING_MISMATCH]
