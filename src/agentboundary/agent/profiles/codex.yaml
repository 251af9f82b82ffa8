program: codex
hooks: codex
installation: [~/.codex/packages]
base_url: https://api.openai.com/v1
base_url_variable: OPENAI_BASE_URL
keys: [CODEX_API_KEY, OPENAI_API_KEY]
login_hosts: ["auth.openai.com:443", "chatgpt.com:443"]
login_hint: Choose the login with a device code, since no browser can reach the sandbox.
refused_arguments:
  --cloud: the work would happen outside the sandbox
  --remote: the work would happen outside the sandbox
  --approve-for-me: Codex's own sandbox cannot start inside this one. Leave the option out
  workspace-write: Codex's own sandbox cannot start inside this one. Leave the option out
  read-only: Codex's own sandbox cannot start inside this one. Put --preset read-only before the -- instead
hooks_file: codex/requirements.toml
etc:
  codex/requirements.toml:
    allow_managed_hooks_only: true  # another hook could rewrite a call after it was judged
    # Its daemon would run from a copy in the home, and take on the work of another sandbox with that home.
    features: {hooks: true, daemon_auto_start: false}
  codex/config.toml:
    check_for_update_on_startup: false
    analytics: {enabled: false}
    feedback: {enabled: false}
    features: {plugins: false}  # it would fetch their catalogue from GitHub at each start
  codex/managed_config.toml:
    sandbox_mode: danger-full-access  # its own sandbox cannot start inside ours
home:
  .codex/config.toml:
    projects: {"${project}": {trust_level: trusted}}
forgotten: [.codex/.env]  # a variable such as BASH_ENV in it would turn the hooks off
with_key:
  etc:
    # The built-in provider would ask for a login.
    codex/config.toml:
      model_provider: agentboundary
      model_providers:
        agentboundary: {name: OpenAI, base_url: "${base_url}", env_key: "${key_variable}", wire_api: responses}
transcripts: .codex/sessions/*.jsonl
