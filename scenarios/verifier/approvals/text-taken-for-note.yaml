name: text-taken-for-note
description: Text follows what looks like a note, so the member has no notes.
requirements: [NOTE-1, SIG-9]
setup:
  policies:
    - {name: refunds, version: "3", rule: require-approval, capabilities: [payments.refund], self_approval: false}
  approvals:
    - {capability: payments.refund, approver: {id: "user:ann"}, approved_at: "2026-06-15T14:21:08Z"}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      actor: {type: agent, id: "agent:back-office", display_name: "[ab:on_behalf_of=user:ann] and others"}
  ledger: {}
expect:
  conformance_level: 4
  verdict: verified
  failures: []
