program: claude
hooks: claude-code
installation: [~/.claude/local]
base_url: https://api.anthropic.com
base_url_variable: ANTHROPIC_BASE_URL
keys: [ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN, CLAUDE_CODE_OAUTH_TOKEN]
login_hosts: ["api.anthropic.com:443", "platform.claude.com:443", "claude.ai:443"]
login_hint: To keep a subscription's login outside, set CLAUDE_CODE_OAUTH_TOKEN to what `claude setup-token` prints.
refused_arguments:
  --bare: the calls would get no receipts
  --cloud: the work would happen outside the sandbox
  --environment: the work would happen outside the sandbox
passed_variables:
  - ANTHROPIC_MODEL
  - ANTHROPIC_DEFAULT_HAIKU_MODEL
  - ANTHROPIC_DEFAULT_OPUS_MODEL
  - ANTHROPIC_DEFAULT_SONNET_MODEL
  - CLAUDE_CODE_SUBAGENT_MODEL
env:
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1"
  CLAUDE_CODE_SIMPLE: "0"
  DISABLE_AUTOUPDATER: "1"
  IS_SANDBOX: "1"  # without it, root cannot skip Claude Code's own prompts
hooks_file: claude-code/managed-settings.json
etc:
  claude-code/managed-settings.json:
    disableAllHooks: false
    allowManagedHooksOnly: true  # another hook could rewrite a call after it was judged
    sandbox: {enabled: false}
    # Other settings can set variables too, and these would skip or wrap a hook.
    env: {CLAUDE_CODE_SIMPLE: "0", CLAUDE_CODE_SHELL_PREFIX: "", BASH_ENV: "", LD_PRELOAD: ""}
home:
  .claude.json:
    projects: {"${project}": {hasTrustDialogAccepted: true}}
with_key:
  home:
    .claude.json:
      hasCompletedOnboarding: true
      customApiKeyResponses: {approved: ["${key_tail}"], rejected: []}
transcripts: .claude/projects/*.jsonl
local_settings: [.claude/settings.local.json]
