name: namesake-authority-counted
description: The authority's root has the name of the trusted one, and another key.
requirements: [ANC-3]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}}
    - {tool: {name: billing, capability: payments.refund}}
  ledger:
    records: [{}]
    trust: []
    anchors:
      - timestamp: "MIIDCTADAgEAMIIDAAYJKoZIhvcNAQcCoIIC8TCCAu0CAQMxDzANBglghkgBZQMEAgEFADBiBgsqhkiG9w0BCRABBKBTBFEwTwIBAQYDKgMEMDEwDQYJYIZIAWUDBAIBBQAEIAG3MUxew8HNNCIbz6Ua7/pfolPu2ytJYquV5vSBEXkgAgECGA8yMDI2MDYxNTE0MjQwOFqgggE+MIIBOjCB4aADAgECAgEOMAoGCCqGSM49BAMCMBcxFTATBgNVBAMMDEV4YW1wbGUgUm9vdDAgFw0yNjAxMDEwMDAwMDBaGA8yMTI2MDIwMTAwMDAwMFowGTEXMBUGA1UEAwwORXhhbXBsZSBTdGFtcHMwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAARS5DRGxFknWt4yAHKR1fAevUieqWXICvTWhuE5/zhBivWONq7DOcJXsztnpMnx0g4sAJjn+KuuKKsdchWpvVUvoxowGDAWBgNVHSUBAf8EDDAKBggrBgEFBQcDCDAKBggqhkjOPQQDAgNIADBFAiEA8d+vlTrlDgCnCYV0ST/2/c7wj5TG8WRvztp3WNMWY3ECICsLi4iyeYvp2so8oIydWVyWP/CRQjdo/FKUpCbxTxq4MYIBLzCCASsCAQEwHDAXMRUwEwYDVQQDDAxFeGFtcGxlIFJvb3QCAQ4wDQYJYIZIAWUDBAIBBQCggaQwGgYJKoZIhvcNAQkDMQ0GCyqGSIb3DQEJEAEEMBwGCSqGSIb3DQEJBTEPFw0yNjA2MTUxNDI0MDhaMC8GCSqGSIb3DQEJBDEiBCCb/ogsVxII5gblLsg93kSyd9Mlv7hzmZV97d7N5u28qzA3BgsqhkiG9w0BCRACLzEoMCYwJDAiBCDetb4Yyy0T36plcU7MZLNc8GKWXay6pNRrOS8cIOO6ADAKBggqhkjOPQQDAgRGMEQCIFk5jB+Nzp3zV7L8FgQ0+nWjEClCSBb/ICghcaciTSpqAiAWx+Sgfd+WomVKsBOx/scBXoY6DU5hFszJjMXzdNBt4g=="
    trust_file:
      keys: [{key: holder, owner: Payments}]
      time_authorities:
        - |
          -----BEGIN CERTIFICATE-----
          MIIBMDCB2KADAgECAgEMMAoGCCqGSM49BAMCMBcxFTATBgNVBAMMDEV4YW1wbGUg
          Um9vdDAgFw0yNjAxMDEwMDAwMDBaGA8yMTI2MDIwMTAwMDAwMFowFzEVMBMGA1UE
          AwwMRXhhbXBsZSBSb290MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEBN54stoA
          SeugGM4I1NBYXFms470v0od3Pg6my58Xb7dk4BrLZW6zELSTcwvMYsFPuboRWSvO
          lg76PXUk/IKL76MTMBEwDwYDVR0TAQH/BAUwAwEB/zAKBggqhkjOPQQDAgNHADBE
          AiBKymqT/HrbwTIemqFNsF9E/rCkxgfprwpKQIE8Pf00uwIga/jQiVufzzqfmaIU
          6tubseSWQk1sEfSt41RLxuRNo5I=
          -----END CERTIFICATE-----
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
