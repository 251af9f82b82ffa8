policies:
  - name: refunds
    version: "1"
    rule: allow
    capabilities: [pay.refund]
    limit: {field: amount, max: 100}
    approvers: [{id: "user:alice"}]
