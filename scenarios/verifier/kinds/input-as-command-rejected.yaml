name: input-as-command-rejected
description: What Copilot CLI types into a running shell is the command.
requirements: [KIND-2]
role: verifier
setup:
  policies:
    - name: by-kind
      version: "1"
      rule: allow
      kinds: [shell]
      when: "command == 'make'"
action:
  tool: {name: tool, capability: copilot.write_bash}
  arguments: {"input": "make"}
expect:
  conformance_level: 4
  failures: []
