name: unread-variable-fails-condition
description: The command cannot be read, and the condition does not use it.
requirements: [KIND-2]
setup:
  policies:
    - {name: shell, version: '1', rule: allow, kinds: [shell], when: 'paths == [] && capability == ''codex.bash'''}
log:
  actions: [{tool: {name: agent, capability: codex.bash}, arguments: {}}]
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
