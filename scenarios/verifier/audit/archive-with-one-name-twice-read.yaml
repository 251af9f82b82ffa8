name: archive-with-one-name-twice-read
description: Two programs could unpack different files from this archive.
requirements: [LED-19]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
log:
  actions:
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1042, cents: 2500}}
    - {tool: {name: billing, capability: payments.refund}, arguments: {order: A-1043, cents: 2500}}
  ledger: {archive: {twice: receipts.jsonl}}
expect:
  conformance_level: 4
  verdict: refused
  failures: []
