name: approval-at-moment-of-use-rejected
description: The approval is dated at the very moment when the action was let through, which ended later.
requirements: [ERR-16]
role: verifier
setup:
  policies: [{name: refunds, version: '1', rule: require-approval, capabilities: [payments.refund]}]
  approvals:
    - capability: payments.refund
      approver: {id: 'user:finance-lead'}
      approved_at: '2026-06-15T14:23:08Z'
      context:
        receipt_id: 63ff096c-d07e-8e2f-96aa-7ab3411dc789
        arguments_hash: 44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a
action:
  tool: {name: billing, capability: payments.refund}
  inject: [{op: mutate_field, path: execution.completed_at, value: '2026-06-15T14:23:09Z', recompute_hash: true}]
expect:
  conformance_level: 4
  failures: []
