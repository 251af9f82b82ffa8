name: short-rsa-key-accepted
description: The RSA key has 1,024 bits.
requirements: [SIG-4]
setup:
  policies: [{name: refunds, version: '1', rule: require-approval, capabilities: [payments.refund]}]
  approvals:
    - capability: payments.refund
      approver: {id: 'user:1'}
      approved_at: '2026-06-15T14:21:08Z'
      context:
        agentboundary.votes:
          - answer: approve
            approver: {id: 'user:1'}
            time: '2026-06-15T14:21:08Z'
            signature: U1NIU0lHAAAAAQAAAJcAAAAHc3NoLXJzYQAAAAMBAAEAAACBAMpokN0VqKInVMmIoygwWr2Ell9LbKMNo91ZRsnf0xS/vzyhHJcreY5GXDjGA66FIwZ0XP6hO2MnvHHzhj9kiTyuBLbm84yxKHq4n2QRmoqH0SYOiTKXNO2vwb0DevNlMDkel5s9yEYNq8Sw2Djna8F0mjsQSFnw2vTbv+0hG8UTAAAAGWFnZW50Ym91bmRhcnktYXBwcm92YWwtdjEAAAAAAAAABnNoYTUxMgAAAJQAAAAMcnNhLXNoYTItNTEyAAAAgEd08irsvf0huJpPV9NuYj5c7jhy/akfgXySkqvNj7/AeiAqiqWfEvmDVC5ySW79lbyx4sGg1CMtvq/gHK765Kl44a1lNkwEKh7f6hFVCSOae6bui+Q4mtw082Ag33LdWvb4LgCPvYzWRbCFrBWJCA8ldsDuQHC6WGizxKfpcufn
        arguments_hash: 44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a
        ledger: example.test/ledger
        receipt_id: 63ff096c-d07e-8e2f-96aa-7ab3411dc789
log:
  actions: [{tool: {name: billing, capability: payments.refund}}]
  ledger: {}
expect:
  conformance_level: 4
  verdict: failed
  failures: [APPROVAL_SIGNATURE_INVALID]
