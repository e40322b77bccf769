#!/usr/bin/env bash
# The step of action.yml. Its inputs arrive as variables, so that none is ever read as shell code.
set -euo pipefail

fail() {
  local text=${1//%/%25}
  text=${text//$'\r'/%0D}
  echo "::error title=harness-host::${text//$'\n'/%0A}"
  exit 1
}

# Puts the release that this action belongs to on PATH.
download() {
  local system target version folder archive wanted found
  system=$(uname -sm)
  case $system in
    'Linux x86_64') target=x86_64-unknown-linux-gnu ;;
    'Linux aarch64') target=aarch64-unknown-linux-gnu ;;
    'Darwin x86_64') target=x86_64-apple-darwin ;;
    'Darwin arm64') target=aarch64-apple-darwin ;;
    *) fail "there is no binary for $system. Use a Linux or macOS runner; on Windows, harness-host runs only in WSL." ;;
  esac
  version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
  archive=harness-host-$version-$target.tar.gz
  local url=${INPUT_DOWNLOAD_URL:-${ACTION_REPOSITORY:+$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/v$version}}
  [[ -n $url ]] || fail 'harness-host is not on PATH. Install it in an earlier step, or set download-url.'

  folder=$(mktemp -d "$RUNNER_TEMP/harness-host.XXXXXX")
  for file in SHA256SUMS "$archive"; do
    curl --fail --silent --show-error --location --globoff --retry 3 --output "$folder/$file" --url "${url%/}/$file" ||
      fail "cannot download ${url%/}/$file. Install harness-host in an earlier step, or set download-url."
  done
  wanted=$(awk -v name="$archive" '$2 == name { print $1 }' "$folder/SHA256SUMS")
  found=$(if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$folder/$archive")
  [[ ${found%% *} == "$wanted" ]] || fail "$archive does not have the checksum that SHA256SUMS gives"
  tar -xzf "$folder/$archive" -C "$folder" "harness-host-$version/harness-host"
  PATH=$folder/harness-host-$version:$PATH
  echo "$folder/harness-host-$version" >>"$GITHUB_PATH"
}

arguments=(check --format github)

is_set() {
  case $2 in
    true | True | TRUE) return 0 ;;
    false | False | FALSE | '') return 1 ;;
    *) fail "$1 must be true or false, not '$2'" ;;
  esac
}

if is_set allow-empty "$INPUT_ALLOW_EMPTY"; then arguments+=(--allow-empty); fi
if is_set deny-warnings "$INPUT_DENY_WARNINGS"; then arguments+=(--deny-warnings); fi
[[ -z $INPUT_CONFIG ]] || arguments+=("--config=$INPUT_CONFIG")
arguments+=(--)
while read -r path; do
  [[ -z $path ]] || arguments+=("$path")
done <<<"${INPUT_PATHS//$'\r'/}"

command -v harness-host >/dev/null || download
if is_set fetch-sets "$INPUT_FETCH_SETS"; then harness-host extend --update --yes; fi
exec harness-host "${arguments[@]}"
