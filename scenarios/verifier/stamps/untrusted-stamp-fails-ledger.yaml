name: untrusted-stamp-fails-ledger
description: The ledger has a time stamp, and the user names no authority.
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
    anchors:
      - timestamp: "MIIDDDADAgEAMIIDAwYJKoZIhvcNAQcCoIIC9DCCAvACAQMxDzANBglghkgBZQMEAgEFADBiBgsqhkiG9w0BCRABBKBTBFEwTwIBAQYDKgMEMDEwDQYJYIZIAWUDBAIBBQAEIAG3MUxew8HNNCIbz6Ua7/pfolPu2ytJYquV5vSBEXkgAgECGA8yMDI2MDYxNTE0MjQwOFqgggE/MIIBOzCB4aADAgECAgEOMAoGCCqGSM49BAMCMBcxFTATBgNVBAMMDEV4YW1wbGUgUm9vdDAgFw0yNjAxMDEwMDAwMDBaGA8yMTI2MDIwMTAwMDAwMFowGTEXMBUGA1UEAwwORXhhbXBsZSBTdGFtcHMwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAARS5DRGxFknWt4yAHKR1fAevUieqWXICvTWhuE5/zhBivWONq7DOcJXsztnpMnx0g4sAJjn+KuuKKsdchWpvVUvoxowGDAWBgNVHSUBAf8EDDAKBggrBgEFBQcDCDAKBggqhkjOPQQDAgNJADBGAiEAi41Ivzf33dDu5a9wzXwhVhzKlOC5IJ4k/pFa4we7/T8CIQChB4S5C3UTFo7FyJa1/sMJEnMTHNkRja8kW//roHJgajGCATEwggEtAgEBMBwwFzEVMBMGA1UEAwwMRXhhbXBsZSBSb290AgEOMA0GCWCGSAFlAwQCAQUAoIGkMBoGCSqGSIb3DQEJAzENBgsqhkiG9w0BCRABBDAcBgkqhkiG9w0BCQUxDxcNMjYwNjE1MTQyNDA4WjAvBgkqhkiG9w0BCQQxIgQgm/6ILFcSCOYG5S7IPd5EsnfTJb+4c5mVfe3ezebtvKswNwYLKoZIhvcNAQkQAi8xKDAmMCQwIgQg32EhvAktdTVP9sBhUfMxsZRmpUX+A6h9IXLMakR8yM8wCgYIKoZIzj0EAwIESDBGAiEAvrd3Sy2NrN7Obu20ix9e8tOmnhXUUTWfjMs7lWMhB/ACIQDPusdPDz2rZS0UwjpQjXo7oZwlcT7u3R17iM6X81dVTA=="
expect:
  conformance_level: 4
  verdict: verified
  failures: []
