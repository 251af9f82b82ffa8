name: files-of-patch-rejected
description: The paths of a patch come in order, without white space, dot steps and repeats.
requirements: [KIND-2]
role: verifier
setup:
  policies:
    - name: by-kind
      version: "1"
      rule: allow
      kinds: [file-write]
      when: "paths == ['src/a', 'src/b', 'src/c', 'src/d']"
action:
  tool: {name: tool, capability: codex.apply_patch}
  arguments: {"command": "*** Begin Patch\n*** Add File: src/a\n+1\n  *** Update File:  ./src//b \n*** Move to: src/c\n*** Delete File: src/d\n*** Delete File: src/a\n*** End Patch\n"}
expect:
  conformance_level: 4
  failures: []
