name: agentboundary
description: Grade an implementation of Action Receipts, or verify a ledger of them.
branding: {icon: check-circle, color: green}

inputs:
  implementation:
    description: The command to grade, which speaks the conformance protocol. Give this or `ledger`.
  scenarios:
    description: A scenario file or folder to run in place of the bundled suite.
  expected-failures:
    description: A file of scenario names that must fail.
  role:
    description: Grade only this role (emitter, verifier, writer, witness or sandbox).
  ledger:
    description: The ledger, archive or log to verify. Give this or `implementation`.
  key:
    description: The trusted verifier keys, one a line.
  allow-unsigned:
    description: Set to true to verify without `key`, which cannot rule out a rewrite.
    default: "false"
  since:
    description: An earlier checkpoint that the ledger must extend.
  level:
    description: The highest level to grade, or the level that the ledger must show.
  html:
    description: Write a page with the result to this file.
  junit:
    description: Write JUnit XML for a graded implementation to this file.

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    - name: Install agentboundary from this action's own source
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/agentboundary"
        "$RUNNER_TEMP/agentboundary/bin/pip" install --quiet --disable-pip-version-check \
          --constraint "$GITHUB_ACTION_PATH/requirements.lock" "$GITHUB_ACTION_PATH"

    - name: Grade or verify
      shell: bash
      # Inputs arrive as variables, so that none is ever read as shell code.
      env:
        AB_IMPLEMENTATION: ${{ inputs.implementation }}
        AB_SCENARIOS: ${{ inputs.scenarios }}
        AB_EXPECTED_FAILURES: ${{ inputs.expected-failures }}
        AB_ROLE: ${{ inputs.role }}
        AB_LEDGER: ${{ inputs.ledger }}
        AB_KEY: ${{ inputs.key }}
        AB_ALLOW_UNSIGNED: ${{ inputs.allow-unsigned }}
        AB_SINCE: ${{ inputs.since }}
        AB_LEVEL: ${{ inputs.level }}
        AB_HTML: ${{ inputs.html }}
        AB_JUNIT: ${{ inputs.junit }}
      run: |
        refuse() { echo "::error::$1"; exit 2; }
        option() { if [ -n "$2" ]; then arguments+=("--$1=$2"); fi; }

        if [ -n "$AB_IMPLEMENTATION" ] && [ -z "$AB_LEDGER" ]; then
          arguments=(run)
          path=$AB_SCENARIOS
          option implementation "$AB_IMPLEMENTATION"
          option expected-failures "$AB_EXPECTED_FAILURES"
          option role "$AB_ROLE"
          option junit "$AB_JUNIT"
        elif [ -n "$AB_LEDGER" ] && [ -z "$AB_IMPLEMENTATION" ]; then
          arguments=(verify)
          path=$AB_LEDGER
          while read -r key; do option key "${key%$'\r'}"; done <<< "$AB_KEY"
          if [ "${#arguments[@]}" = 1 ] && [ "$AB_ALLOW_UNSIGNED" != true ]; then
            refuse "The key input is empty. Give a verifier key, or set allow-unsigned to true."
          fi
          option since "$AB_SINCE"
        else
          refuse "Give exactly one of the inputs implementation and ledger."
        fi
        option level "$AB_LEVEL"
        option html "$AB_HTML"
        if [ -n "$path" ]; then arguments+=(-- "$path"); fi

        # The output quotes other people's text, which must not pass for a workflow command.
        token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        output=$RUNNER_TEMP/agentboundary-output
        status=0
        echo "::stop-commands::$token"
        "$RUNNER_TEMP/agentboundary/bin/agentboundary" "${arguments[@]}" 2>&1 | tee "$output" || status=$?
        echo "::$token::"
        sed -e '/^pass /d' -e 's/^/    /' "$output" >> "$GITHUB_STEP_SUMMARY"
        exit "$status"
