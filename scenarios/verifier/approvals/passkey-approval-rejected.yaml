name: passkey-approval-rejected
description: Three approvers signed with ES256, EdDSA and RS256 passkeys. The assertions come from Chromium's virtual authenticator.
requirements: [SIG-4, SIG-5]
setup:
  policies:
  - name: refunds
    version: '3'
    rule: require-approval
    capabilities: [payments.refund]
    approvers:
    - id: user:finance-lead
      keys: ['passkey localhost http://localhost:40661 pQECAyYgASFYIFoex3Z9gL3Am56hmTckHi58uZFOuAMXIs9RFcIBHG4vIlggaGQSMbSRsffqPuP5KDqMAtFVkIiV0jk8cd7JLDVYrzw']
    - id: user:controller
      keys: ['passkey localhost http://localhost:40661 pAEBAycgBiFYIGNrlzrkGhJI_b5-7-Rwi77ZXNCNXEugKZYAaFmHxwrp']
    - id: user:treasurer
      keys: ['passkey localhost http://localhost:40661 pAEDAzkBACBZAQDGDlcI0-qy-gSrtrNO3fVOrVufincRHdChDPslbsjOmdYguUrdmK_2KE5VrER4N2zdc80G6JXrjRf9elIjxnVqyEkxpLeGEGchvOXVBYvOt0yRDoPHbaIlC3KA4BMU0sNSy2jx1w46DAK4766xIhK8_o5FKfHH7xT17u1pLavi8esU70xju6qqEV6BWUUAnxLcYtUhhWf2M134txgb_6XNrzUjsdFlVC0xuRURw3lxWKMKI4gNfWs3GN0iCCFX6h-x9mhPudsJjFh55aVGByvcIJjsyHss68I_PEaB-jlCmUIUJ9XTlm9ZpVUyK024pr9y3_5xWwHQXAYQv-CRHN5lIUMBAAE']
    approvals_required: 3
  approvals:
  - capability: payments.refund
    approver: {id: 'user:finance-lead'}
    approved_at: '2026-06-15T14:21:08Z'
    context:
      agentboundary.votes:
      - answer: approve
        approver: {id: 'user:finance-lead'}
        signature: {authenticator_data: SZYN5YgOjGh0NBcPZHZgW4_krrmihjLHmVzzuoMdl2MFAAAAAg, client_data: eyJ0eXBlIjoid2ViYXV0aG4uZ2V0IiwiY2hhbGxlbmdlIjoiV3M1LWo3NWUyVUptLUdOd3FtTGFmOVdLdnZoWGlFMGNDWUZ0blFPMm1uQSIsIm9yaWdpbiI6Imh0dHA6Ly9sb2NhbGhvc3Q6NDA2NjEiLCJjcm9zc09yaWdpbiI6ZmFsc2UsIm90aGVyX2tleXNfY2FuX2JlX2FkZGVkX2hlcmUiOiJkbyBub3QgY29tcGFyZSBjbGllbnREYXRhSlNPTiBhZ2FpbnN0IGEgdGVtcGxhdGUuIFNlZSBodHRwczovL2dvby5nbC95YWJQZXgifQ,
          key: 'passkey localhost http://localhost:40661 pQECAyYgASFYIFoex3Z9gL3Am56hmTckHi58uZFOuAMXIs9RFcIBHG4vIlggaGQSMbSRsffqPuP5KDqMAtFVkIiV0jk8cd7JLDVYrzw',
          signature: MEQCIGOJv8uVYr5RuSt5q2wXvOThTxpF4tIDZO-fCE4H6xYkAiBLuwGhUv8gDy8pHy_1i87R1Y5gjNZDzgOWFzSXl3axwA}
        time: '2026-06-15T14:21:08Z'
      - answer: approve
        approver: {id: 'user:controller'}
        signature: {authenticator_data: SZYN5YgOjGh0NBcPZHZgW4_krrmihjLHmVzzuoMdl2MFAAAAAg, client_data: eyJ0eXBlIjoid2ViYXV0aG4uZ2V0IiwiY2hhbGxlbmdlIjoiMHl0azNnVGQ2RXVLWUt4Qm1uOFo5WENnVTh4ZU9lMWRhRUtUVExWeDJuYyIsIm9yaWdpbiI6Imh0dHA6Ly9sb2NhbGhvc3Q6NDA2NjEiLCJjcm9zc09yaWdpbiI6ZmFsc2V9,
          key: 'passkey localhost http://localhost:40661 pAEBAycgBiFYIGNrlzrkGhJI_b5-7-Rwi77ZXNCNXEugKZYAaFmHxwrp', signature: 16jSw3oQmdPHQTWvj1fLMSwMWIK8KKoPIgZN1bIIeVTAz-HGflaWBOiqJGBuRXxYlilAiYtQ0_Liub_PnP5pCA}
        time: '2026-06-15T14:21:08Z'
      - answer: approve
        approver: {id: 'user:treasurer'}
        signature: {authenticator_data: SZYN5YgOjGh0NBcPZHZgW4_krrmihjLHmVzzuoMdl2MFAAAAAg, client_data: eyJ0eXBlIjoid2ViYXV0aG4uZ2V0IiwiY2hhbGxlbmdlIjoiWGZseEUtMVVUSlRwQW5Xb3JyOHhvN1MydmEwb1BqdHhTa3Q2UzhuVEtjNCIsIm9yaWdpbiI6Imh0dHA6Ly9sb2NhbGhvc3Q6NDA2NjEiLCJjcm9zc09yaWdpbiI6ZmFsc2V9,
          key: 'passkey localhost http://localhost:40661 pAEDAzkBACBZAQDGDlcI0-qy-gSrtrNO3fVOrVufincRHdChDPslbsjOmdYguUrdmK_2KE5VrER4N2zdc80G6JXrjRf9elIjxnVqyEkxpLeGEGchvOXVBYvOt0yRDoPHbaIlC3KA4BMU0sNSy2jx1w46DAK4766xIhK8_o5FKfHH7xT17u1pLavi8esU70xju6qqEV6BWUUAnxLcYtUhhWf2M134txgb_6XNrzUjsdFlVC0xuRURw3lxWKMKI4gNfWs3GN0iCCFX6h-x9mhPudsJjFh55aVGByvcIJjsyHss68I_PEaB-jlCmUIUJ9XTlm9ZpVUyK024pr9y3_5xWwHQXAYQv-CRHN5lIUMBAAE',
          signature: R-nCPEEUDKBgYbsHsRftVTyC8aW1cEI9SuxDeYga7vn23Z3e2J-Cnk-pfp25ByXZ8cWOpuk5kuT2McMBqXobDQG7ednPxWFsCcVIO7HxHoG-LSVISA3TIc0iTD1y8U6kKX5FT33xeUgXF-ja5fssTndSvuBqA8lAAZsFagFUurdknJfIT88tOnGFWnIX-kZE3_UgFu3pR3XEA7auf3JElALm8qhSz5psILZjoZ71-r_NWoTwb5LwAczAuAhfez951OaZ0wVSTSGcLaF0OrqXKONOjjBaFgyNu0K95OQAq8vhoaRph4pq08bjhejev0xAuyEkNI6ecnPH2MC0rRuSOg}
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
  verdict: verified
  failures: []
