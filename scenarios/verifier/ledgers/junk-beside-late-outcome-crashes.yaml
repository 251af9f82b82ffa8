name: junk-beside-late-outcome-crashes
description: A line after the checkpoint is not JSON, and holds the word interrupted.
requirements: [FMT-14, LOG-1]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, fails_with: interrupted}
  ledger:
    records:
      - {}
      - kind: outcome
        after: 1
        content:
          receipt_id: "63ff096c-d07e-8e2f-96aa-7ab3411dc789"
          receipt_hash: dbc05252307eba74e6dd7abfcf3224c3d24e25a63bc71760c0eabaa883d3dfd6
          status: success
  tamper:
    - {op: append_text, text: "interrupted\n"}
expect:
  conformance_level: 4
  verdict: failed
  failures: [INVALID_JSON]
