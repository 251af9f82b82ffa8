name: tool-left-out-of-its-kind
description: Each tool of the table is allowed by the policy for its kind.
requirements: [KIND-1]
setup:
  policies:
    - {name: shell, version: '1', rule: allow, kinds: [shell]}
    - {name: file-write, version: '1', rule: allow, kinds: [file-write]}
    - {name: file-read, version: '1', rule: allow, kinds: [file-read]}
    - {name: web, version: '1', rule: allow, kinds: [web]}
log:
  actions:
    - {tool: {name: agent, capability: claude-code.bash}}
    - {tool: {name: agent, capability: claude-code.monitor}}
    - {tool: {name: agent, capability: claude-code.powershell}}
    - {tool: {name: agent, capability: codex.bash}}
    - {tool: {name: agent, capability: gemini.run_shell_command}}
    - {tool: {name: agent, capability: copilot.bash}}
    - {tool: {name: agent, capability: copilot.powershell}}
    - {tool: {name: agent, capability: copilot.write_bash}}
    - {tool: {name: agent, capability: copilot.write_powershell}}
    - {tool: {name: agent, capability: claude-code.write}}
    - {tool: {name: agent, capability: claude-code.edit}}
    - {tool: {name: agent, capability: claude-code.multiedit}}
    - {tool: {name: agent, capability: claude-code.notebookedit}}
    - {tool: {name: agent, capability: codex.apply_patch}}
    - {tool: {name: agent, capability: gemini.write_file}}
    - {tool: {name: agent, capability: gemini.replace}}
    - {tool: {name: agent, capability: copilot.write}}
    - {tool: {name: agent, capability: copilot.edit}}
    - {tool: {name: agent, capability: claude-code.read}}
    - {tool: {name: agent, capability: claude-code.grep}}
    - {tool: {name: agent, capability: claude-code.glob}}
    - {tool: {name: agent, capability: codex.view_image}}
    - {tool: {name: agent, capability: gemini.read_file}}
    - {tool: {name: agent, capability: gemini.read_many_files}}
    - {tool: {name: agent, capability: gemini.list_directory}}
    - {tool: {name: agent, capability: gemini.grep_search}}
    - {tool: {name: agent, capability: gemini.glob}}
    - {tool: {name: agent, capability: copilot.read}}
    - {tool: {name: agent, capability: copilot.grep}}
    - {tool: {name: agent, capability: copilot.glob}}
    - {tool: {name: agent, capability: claude-code.webfetch}}
    - {tool: {name: agent, capability: claude-code.websearch}}
    - {tool: {name: agent, capability: claude-code.monitor.ws}}
    - {tool: {name: agent, capability: gemini.web_fetch}}
    - {tool: {name: agent, capability: gemini.google_web_search}}
    - {tool: {name: agent, capability: copilot.webfetch}}
    - {tool: {name: agent, capability: copilot.websearch}}
expect:
  conformance_level: 4
  verdict: consistent
  failures: []
