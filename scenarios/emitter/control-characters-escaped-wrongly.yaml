name: control-characters-escaped-wrongly
description: >
  Line breaks, quotes and controls have one spelling each. Slashes, markup and U+2028 are not escaped.
requirements: [HASH-1]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments: {memo: "one\r\n\ttwo \"three\" C:\\tmp\u001f\u007f", link: "<a href=/x>&\u2028"}
expect:
  decision: allow
  conformance_level: 3
  assertions:
    - {field: arguments_hash, equals: "056e768df6dbd9097c486db9a8b8d822f2e32e8b028aae36e18a84e4ed38580a"}
