# A policy for Claude Code, Codex, Gemini CLI and Copilot CLI. The first entry that matches decides.
# A ledger keeps each version's text, so change `version` whenever you edit an entry that was used.
# A command can be spelt in ways that no pattern foresees. These rules stop mistakes; a sandbox stops the rest.
policies:
  - name: secret-files
    version: "1"
    description: File tools leave keys and .env files alone.
    rule: deny
    kinds: [file-read, file-write]
    when: >-
      paths.exists(p,
        p.matches(r'(?i)(^|/)(\.env(\.[^/]*)?|\.netrc|\.pypirc|\.git-credentials|id_(rsa|ecdsa|ed25519))$')
          && !p.matches(r'(?i)\.(example|sample|template)$')
        || p.matches(r'(?i)(^|/)(\.ssh|\.aws|\.gnupg|\.config/agentboundary)(/|$)'))

  - name: own-approvals
    version: "1"
    description: An agent does not answer its own approvals, or change its hook.
    rule: deny
    kinds: [shell]
    when: command.matches(r'\bagentboundary\s+(approvals\s+(approve|submit)|hook|key|erase)\b')

  - name: settings
    version: "1"
    description: A person sees each change to what runs later, or to what governs the agent.
    rule: require-approval
    kinds: [file-write]
    when: >-
      paths.exists(p, p.matches(
        r'(?i)(^|/)(\.git/|\.github/(hooks|workflows)/|\.mcp\.json$|\.(bash|zsh)rc$|\.profile$|policies\.ya?ml$)')
        || p.matches(r'(?i)(^|/)\.(claude|codex|gemini|copilot)/(settings[^/]*|hooks[^/]*|config\.[^/]*)(/|$)'))

  - name: risky-commands
    version: "1"
    description: A person approves publishing, privileges, piped installers and commands that lose work.
    rule: require-approval
    kinds: [shell]
    when: >-
      command.matches(r'\bgit\s+(-\S+\s+(\S+\s+)?)*(push|reset\s+--hard|clean\s+-\w*f)')
      || command.matches(r'\b((npm|pnpm|yarn|cargo|uv|poetry)\s+publish|twine\s+upload|docker\s+push)\b')
      || command.matches(r'(^|[\s;&|(])sudo\s')
      || command.matches(r'\b(curl|wget)\b[^|]*\|\s*(ba|z)?sh\b')
      || command.matches(r'\brm\s+(-\S+\s+)*(/|~/?|\$HOME/?|\.\.?/?|\.git)\*?(\s|;|$)')
      || command.matches(r'(^|[\s/<=])(\.env|\.ssh/\S*|\.aws/\S*)($|[\s;|&)])')

  - name: web
    version: "1"
    description: A web address can carry your code away, and a page can carry instructions in.
    rule: require-approval
    kinds: [web]

  - name: ordinary-work
    version: "1"
    rule: allow
    capabilities: ["claude-code.*", "codex.*", "gemini.*", "copilot.*", "mcp.*"]

  - name: mcp-reads
    version: "1"
    description: Behind the MCP proxy, a client may read resources and get prompts.
    rule: allow
    capabilities: ["mcp-resource.*", "mcp-prompt.*"]
