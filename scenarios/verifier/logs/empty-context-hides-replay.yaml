name: empty-context-hides-replay
description: An empty context is the same as none, so this is one approval used twice.
requirements: [ERR-6]
setup:
  policies: [{name: refunds, version: '1', rule: require-approval, capabilities: [payments.refund]}]
  approvals:
    - {capability: payments.refund, approver: {id: 'user:finance-lead'}, approved_at: '2026-06-15T14:21:08Z'}
    - {capability: payments.refund, approver: {id: 'user:finance-lead'}, approved_at: '2026-06-15T14:21:08Z', context: ''}
log:
  actions: [{tool: {name: billing, capability: payments.refund}}, {tool: {name: billing, capability: payments.refund}}]
expect:
  conformance_level: 4
  verdict: failed
  failures: [LEVEL_4_APPROVAL_REPLAY]
