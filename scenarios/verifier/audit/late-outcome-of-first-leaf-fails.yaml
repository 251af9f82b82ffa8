name: late-outcome-of-first-leaf-fails
description: The interrupted receipt is the first leaf, and the only one that the part lacks.
requirements: [FMT-14, STO-5]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, fails_with: interrupted}
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records:
      - {kind: upgrade, after: 2}
      - kind: outcome
        after: 2
        content:
          receipt_id: "63ff096c-d07e-8e2f-96aa-7ab3411dc789"
          receipt_hash: eb883116f954b11ddec0fd32db7ba3123dfbee805a99f68010fee926ef246d3a
          status: success
    whole: false
  tamper:
    - {op: keep_lines, line: 2, with_line: 4}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
