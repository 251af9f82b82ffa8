name: escaped-note-hides-self-approval
description: The actor acts for the approver, whose id is escaped in the note.
requirements: [NOTE-1, SIG-9]
setup:
  policies:
    - {name: refunds, version: "3", rule: require-approval, capabilities: [payments.refund], self_approval: false}
  approvals:
    - {capability: payments.refund, approver: {id: "user:ann[2]"}, approved_at: "2026-06-15T14:21:08Z"}
log:
  actions:
    - tool: {name: billing, capability: payments.refund}
      actor: {type: agent, id: "agent:back-office", display_name: "Back office [ab:on_behalf_of=user:ann%5B2%5D]"}
  ledger: {}
expect:
  conformance_level: 4
  verdict: failed
  failures: [APPROVAL_BY_ACTOR]
