name: Assay check
description: Fail the build if an MCP server or A2A agent does not work, gives wrong answers or breaks its callers.
branding:
  icon: check-circle
  color: green

inputs:
  url:
    description: The server's URL. Give this or `command`.
  command:
    description: The command that starts a server on stdio, such as `python server.py`.
  wait:
    description: How long to keep trying while the server at `url` is not up.
    default: 30s
  checks:
    description: A file of calls, and of what each must return.
  baseline:
    description: What the last release offered. A change that breaks its callers fails.
  clients:
    description: The clients in which its tools must work, such as `claude,openai,vscode`.
  strict:
    description: Whether warnings fail too.
    default: "false"
  junit:
    description: Where to write a JUnit report.
  arguments:
    description: Any other arguments of `assay check`, as a shell would read them.
  binary:
    description: An `assay` to run. Unless it is given, the release of this action's version is downloaded.

runs:
  using: composite
  steps:
    - id: download
      if: inputs.binary == ''
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        REPOSITORY: ${{ github.action_repository }}
      run: |
        version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
        gh release download "v$version" --repo "$REPOSITORY" --pattern "assay-$RUNNER_OS-$RUNNER_ARCH.tar.gz" --output - |
          tar -xzf - -C "$RUNNER_TEMP" assay
        echo "binary=$RUNNER_TEMP/assay" >>"$GITHUB_OUTPUT"
    - shell: bash
      env:
        INPUT_BINARY: ${{ inputs.binary || steps.download.outputs.binary }}
        INPUT_URL: ${{ inputs.url }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_WAIT: ${{ inputs.wait }}
        INPUT_CHECKS: ${{ inputs.checks }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_CLIENTS: ${{ inputs.clients }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_JUNIT: ${{ inputs.junit }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
      run: '"$GITHUB_ACTION_PATH/packaging/run-action"'
