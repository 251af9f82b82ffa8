name: unused-acceptance-excuses-failure
description: An acceptance has the code and the receipt of a finding, but another message.
requirements: [KEY-14]
setup:
  policies:
    - {name: refunds, version: "3", rule: require-approval, capabilities: [payments.refund], approval_max_age_seconds: 600}
  approvals:
    - {capability: payments.refund, approver: {id: "user:finance-lead"}, approved_at: "2026-06-15T13:00:00Z"}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
  ledger:
    records: [{}]
    trust: []
    trust_file:
      keys: [{key: holder, owner: Payments}]
      accepted:
        - code: LEVEL_4_STALE_APPROVAL
          receipt_id: 63ff096c-d07e-8e2f-96aa-7ab3411dc789
          receipt_hash: "abababababababababababababababababababababababababababababababab"
          message: The approval was a second too old.
          reason: Confirmed by phone.
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_STALE_APPROVAL]
