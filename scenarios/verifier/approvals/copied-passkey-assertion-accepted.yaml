name: copied-passkey-assertion-accepted
description: The assertion is genuine, and its challenge is that of another receipt.
requirements: [SIG-4]
setup:
  policies:
  - name: refunds
    version: '3'
    rule: require-approval
    capabilities: [payments.refund]
    approvers:
    - id: user:finance-lead
      keys: ['passkey localhost http://localhost:40661 pQECAyYgASFYIFoex3Z9gL3Am56hmTckHi58uZFOuAMXIs9RFcIBHG4vIlggaGQSMbSRsffqPuP5KDqMAtFVkIiV0jk8cd7JLDVYrzw']
  approvals:
  - capability: payments.refund
    approver: {id: 'user:finance-lead'}
    approved_at: '2026-06-15T14:21:08Z'
    context:
      agentboundary.votes:
      - answer: approve
        approver: {id: 'user:finance-lead'}
        signature: {authenticator_data: SZYN5YgOjGh0NBcPZHZgW4_krrmihjLHmVzzuoMdl2MFAAAAAw, client_data: eyJ0eXBlIjoid2ViYXV0aG4uZ2V0IiwiY2hhbGxlbmdlIjoiNXZnZ241a0JXN3RUSzhrTDNVbXhEeEl2VlBiVEczMjRsRS04cVNtZVF6dyIsIm9yaWdpbiI6Imh0dHA6Ly9sb2NhbGhvc3Q6NDA2NjEiLCJjcm9zc09yaWdpbiI6ZmFsc2UsIm90aGVyX2tleXNfY2FuX2JlX2FkZGVkX2hlcmUiOiJkbyBub3QgY29tcGFyZSBjbGllbnREYXRhSlNPTiBhZ2FpbnN0IGEgdGVtcGxhdGUuIFNlZSBodHRwczovL2dvby5nbC95YWJQZXgifQ,
          key: 'passkey localhost http://localhost:40661 pQECAyYgASFYIFoex3Z9gL3Am56hmTckHi58uZFOuAMXIs9RFcIBHG4vIlggaGQSMbSRsffqPuP5KDqMAtFVkIiV0jk8cd7JLDVYrzw',
          signature: MEUCIBEHb_K4RLmFYYhORyUb6GfpKgvIuDj31Z5LkjLFenF0AiEA8S53xmXr0n_UGuc5twL9SKVrYPY06DObE4FefDrz34M}
        time: '2026-06-15T14:21:08Z'
      arguments_hash: a1ca4b7ae39a12085da25129c1128350f07d9b5e904b4c3b99cbad3c1ac78501
      ledger: example.test/ledger
      receipt_id: 63ff096c-d07e-8e2f-96aa-7ab3411dc789
log:
  actions:
  - tool: {name: billing, capability: payments.refund}
    arguments: {order: A-1042, cents: 2500}
  ledger: {}
expect:
  conformance_level: 4
  verdict: failed
  failures: [APPROVAL_SIGNATURE_INVALID]
