name: folder-passes-without-file-receipts
description: No receipt tells of a file, so nothing was compared.
requirements: [SBX-36]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger: {workspace: {notes.txt: new}}
expect:
  conformance_level: 4
  verdict: incomplete
  failures: []
