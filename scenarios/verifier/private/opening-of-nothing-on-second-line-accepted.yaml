name: opening-of-nothing-on-second-line-accepted
description: A second line for the receipt has an opening, and the arguments have no marker.
requirements: [PRV-5, LOG-12]
setup:
  policies: [{name: refunds, version: '1', rule: allow, capabilities: [payments.refund]}]
log:
  actions: [{tool: {name: billing, capability: payments.refund}}]
  tamper:
    - op: append_text
      file: arguments.jsonl
      text: '{"receipt_id": "63ff096c-d07e-8e2f-96aa-7ab3411dc789", "arguments": {}, "openings": {"00112233445566778899aabbccddeeff": "eve"}}

    '
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_3_OPENING_MISMATCH]
