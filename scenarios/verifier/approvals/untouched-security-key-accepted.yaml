name: untouched-security-key-accepted
description: The security key signed without the flag for user presence.
requirements: [SIG-5]
setup:
  policies:
  - name: refunds
    version: '3'
    rule: require-approval
    capabilities: [payments.refund]
    approvers:
    - id: user:finance-lead
      keys: [sk-ssh-ed25519@openssh.com AAAAGnNrLXNzaC1lZDI1NTE5QG9wZW5zc2guY29tAAAAIODI0kbqzsAT/i8CmRbGz8wq7FntiWlSHybINJdf/DY9AAAABHNzaDo=]
  approvals:
  - capability: payments.refund
    approver: {id: 'user:finance-lead'}
    approved_at: '2026-06-15T14:21:08Z'
    context:
      agentboundary.votes:
      - answer: approve
        approver: {id: 'user:finance-lead'}
        signature: U1NIU0lHAAAAAQAAAEoAAAAac2stc3NoLWVkMjU1MTlAb3BlbnNzaC5jb20AAAAg4MjSRurOwBP+LwKZFsbPzCrsWe2JaVIfJsg0l1/8Nj0AAAAEc3NoOgAAABlhZ2VudGJvdW5kYXJ5LWFwcHJvdmFsLXYxAAAAAAAAAAZzaGE1MTIAAABnAAAAGnNrLXNzaC1lZDI1NTE5QG9wZW5zc2guY29tAAAAQKem/MZv5yAKz+OyO4FDaJD0VAX4o9wH36/bjhZIDAla/l6hpYByJG4glPeUgE1kYqpw9IUylqtRn+PAFP3HsgUAAAAABw==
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
