name: unanswered-approval-rejected
description: Nobody approved and nothing ran, so there is no approval to show.
requirements: [ERR-1]
role: verifier
setup:
  policies:
    - name: refunds
      version: "3"
      rule: require-approval
      capabilities: [payments.refund]
      approvers: [{id: "user:finance-lead"}]
      approval_max_age_seconds: 600
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {order: A-1042, cents: 2500}
expect:
  conformance_level: 4
  failures: []
