policies:
  - name: refunds
    version: 1
    rule: allow
    capabilities: [tool.refund, mcp.shop.refund]
    limit: {field: amount, max: 100}
