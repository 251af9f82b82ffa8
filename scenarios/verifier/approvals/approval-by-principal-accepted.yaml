name: approval-by-principal-accepted
description: The approver is the person for whom the actor acts. Too few approved as well.
requirements: [SIG-8, SIG-9, NOTE-1]
setup:
  policies:
    - {name: refunds, version: '1', rule: require-approval, capabilities: [payments.refund], self_approval: false, approvals_required: 2}
  approvals: [{capability: payments.refund, approver: {id: 'user:finance-lead'}, approved_at: '2026-06-15T14:21:08Z'}]
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, actor: {type: agent, id: 'agent:back-office', display_name: '[ab:on_behalf_of=user:finance-lead]'}}
expect:
  conformance_level: 4
  verdict: failed
  failures: [APPROVAL_BY_ACTOR, APPROVAL_TOO_FEW]
