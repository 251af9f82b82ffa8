policies:
  - name: order-lookups
    version: "1"
    rule: allow
    capabilities: [orders.read]
  - name: refunds
    version: "3"
    rule: allow
    capabilities: [payments.refund]
    limit: {field: cents, max: 10000}
    approvers: [{id: "user:finance-lead"}]
    approval_max_age_seconds: 600
