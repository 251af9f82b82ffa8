name: own-approval-rejected-unasked
description: The actor approved, which a policy allows unless it says otherwise.
requirements: [SIG-9]
setup:
  policies: [{name: refunds, version: '1', rule: require-approval, capabilities: [payments.refund]}]
  approvals: [{capability: payments.refund, approver: {id: 'agent:back-office'}, approved_at: '2026-06-15T14:21:08Z'}]
log:
  actions: [{tool: {name: billing, capability: payments.refund}}]
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
