name: command-or-paths-misread
description: Each call states the command and the paths that its condition must see.
requirements: [KIND-2]
setup:
  policies:
    - {name: tools, version: '1', rule: allow, kinds: [shell, file-write, file-read, web], when: '[command, paths] == arguments.expected'}
log:
  actions:
    - {tool: {name: agent, capability: codex.bash}, arguments: {command: ls, input: 'no', ws: x, expected: [ls, []]}}
    - {tool: {name: agent, capability: copilot.write_bash}, arguments: {input: ls, command: 'no', expected: [ls, []]}}
    - {tool: {name: agent, capability: claude-code.monitor}, arguments: {ws: x, expected: ['', []]}}
    - {tool: {name: agent, capability: claude-code.monitor}, arguments: {ws: x, command: ls, expected: [ls, []]}}
    - {tool: {name: agent, capability: gemini.web_fetch}, arguments: {command: 'no', path: 'no', expected: ['', []]}}
    - {tool: {name: agent, capability: claude-code.glob}, arguments: {path: null, expected: ['', []]}}
    - tool: {name: agent, capability: claude-code.read}
      arguments:
        file_path: a
        notebook_path: ./b
        path: x/../c
        dir_path: d//
        paths: [e, a]
        include: '@%66'
        expected: ['', [a, b, c, d, e, '@%66']]
    - tool: {name: agent, capability: codex.apply_patch}
      arguments:
        command: "*** Add File: a b\n *** Update File:c \n*** Delete File: d\n*** Move to: e\n+*** Add File: no"
        expected: ['', [a b, c, d, e]]
    - {tool: {name: agent, capability: copilot.edit}, arguments: {path: a, input: '*** Add File: b', patch: '*** Add File: c', expected: ['', [a, b, c]]}}
    - {tool: {name: agent, capability: copilot.edit}, arguments: {path: a, expected: ['', [a]]}}
    - {tool: {name: agent, capability: gemini.write_file}, arguments: {file_path: "@/\\a\0%62", expected: ['', ["@/\\a\0%62", ab]]}}
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
