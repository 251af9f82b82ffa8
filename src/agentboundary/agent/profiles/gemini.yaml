program: gemini
hooks: gemini
base_url: https://generativelanguage.googleapis.com
base_url_variable: GOOGLE_GEMINI_BASE_URL
keys: [GEMINI_API_KEY]
login_hosts: ["oauth2.googleapis.com:443", "cloudcode-pa.googleapis.com:443", "www.googleapis.com:443"]
appears_as_root: true  # it skips system settings that root does not own
refused_arguments:
  -s: Gemini CLI's own sandbox cannot start inside this one. Leave the option out
  --sandbox: Gemini CLI's own sandbox cannot start inside this one. Leave the option out
passed_variables: [GEMINI_MODEL, GOOGLE_CLOUD_PROJECT]
env:
  # It runs no hook in a folder that it does not trust. A variable that is set here cannot come from a .env file.
  GEMINI_CLI_TRUST_WORKSPACE: "true"
  GEMINI_RESTRICTED_MODE: "false"
  GEMINI_CLI_SYSTEM_SETTINGS_PATH: /etc/gemini-cli/settings.json
  GEMINI_SANDBOX: "false"
  BASH_ENV: ""
  LD_PRELOAD: ""
  NO_BROWSER: "true"
hooks_file: gemini-cli/settings.json
etc:
  gemini-cli/settings.json:
    hooksConfig: {enabled: true}
    general: {enableAutoUpdate: false, enableAutoUpdateNotification: false}
    privacy: {usageStatisticsEnabled: false}
    security: {toolSandboxing: false}
    tools: {sandbox: false}
with_key:
  etc:
    gemini-cli/settings.json:
      security: {auth: {selectedType: gemini-api-key}}
transcripts: .gemini/tmp/*/chats/*.json*
