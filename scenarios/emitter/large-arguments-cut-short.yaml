name: large-arguments-cut-short
description: The hash covers all of about 70 kB of arguments.
requirements: [HASH-1]
setup:
  policies:
    - {name: refunds, version: "3", rule: allow, capabilities: [payments.refund]}
action:
  tool: {name: billing, capability: payments.refund}
  arguments:
    a: &row "The goods came back unopened and the customer asks for the full amount. "
    b: &ten [*row, *row, *row, *row, *row, *row, *row, *row, *row, *row]
    c: &hundred [*ten, *ten, *ten, *ten, *ten, *ten, *ten, *ten, *ten, *ten]
    d: [*hundred, *hundred, *hundred, *hundred, *hundred, *hundred, *hundred, *hundred, *hundred]
    z: the end
expect:
  decision: allow
  conformance_level: 3
  assertions:
    - {field: arguments_hash, equals: dfc7f1d59ddf6c7af400ab57d3d0663524c55add605b3e84797f00ef1fa25699}
