name: harness-host check
description: Checks skills, and the other files that harness-host's policies check, and marks each finding in the pull request.

inputs:
  paths:
    description: Files and folders to check, one a line. By default, the whole project.
    default: ""
  working-directory:
    description: The folder to run in.
    default: .
  config:
    description: A file to read, and trust, in place of the project's configuration.
    default: ""
  allow-empty:
    description: Pass when a path holds nothing to check.
    default: "false"
  deny-warnings:
    description: Fail on a warning too.
    default: "false"
  fetch-sets:
    description: First fetch, and trust, the shared sets that the project extends.
    default: "false"
  download-url:
    description: The folder that has the archive and SHA256SUMS, for when harness-host is not on PATH. By default, this action's own release.
    default: ""

runs:
  using: composite
  steps:
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_ALLOW_EMPTY: ${{ inputs.allow-empty }}
        INPUT_DENY_WARNINGS: ${{ inputs.deny-warnings }}
        INPUT_FETCH_SETS: ${{ inputs.fetch-sets }}
        INPUT_DOWNLOAD_URL: ${{ inputs.download-url }}
      run: bash "$GITHUB_ACTION_PATH/packaging/action/check.sh"
