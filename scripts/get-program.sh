#!/usr/bin/env bash
# Puts runner-fleet into ROOT/bin, for the action and the pre-commit hook.
# Usage: get-program.sh ROOT REPOSITORY REF [OPTION OF cargo install]...
#
# REPOSITORY and REF say where this copy of the project came from. If REF is the release of this version, the release's
# binary is downloaded and its checksum verified. The program is compiled only where there is no such binary: a download
# that fails is an error.
set -euo pipefail
root=$1 repository=$2 ref=$3
shift 3
project=$(cd "$(dirname "$0")/.." && pwd)
tag="v$(sed -n 's/^version = "\(.*\)".*/\1/p' "$project/Cargo.toml" | head -n 1)"
mkdir -p "$root/bin"
root=$(cd "$root" && pwd)
work=$(mktemp -d "$root/download.XXXXXX")
trap 'rm -rf "$work"' EXIT

fail() {
  echo "error: $1" >&2
  exit 2
}

# compile REASON
compile() {
  command -v cargo >/dev/null || fail "$1, and cargo is not on the PATH to build runner-fleet: install Rust, or use a release's tag"
  echo "Compiling runner-fleet, which takes minutes: $1." >&2
  # From the project's folder, so that the toolchain and the Cargo settings of the user's repository do not apply.
  (cd "$project" && cargo install --locked --path . --root "$root" ${options[@]+"${options[@]}"})
  exit
}
options=("$@")

# download FILE: succeeds if the release has that file, and returns 1 if the server says that it has not.
download() {
  local status
  status=$(curl --silent --show-error --location --retry 2 --connect-timeout 30 --output "$work/$1" \
    --write-out '%{http_code}' "$address/releases/download/$tag/$1") || fail "cannot download $1 of the release $tag"
  [ "$status" != 404 ] || return 1
  [ "$status" = 200 ] || fail "cannot download $1 of the release $tag: the server answers $status"
}

case $repository in
  http://* | https://*) address=${repository%.git} ;;
  *@*) address=$(sed -E 's#^(ssh://)?[^@]*@([^:/]*)(:[0-9]+/|[:/])#https://\2/#; s#\.git$##' <<<"$repository") ;;
  *) compile "this copy does not come from a server with releases" ;;
esac
case $(uname -s) in
  Linux) system=unknown-linux-musl program=runner-fleet ;;
  Darwin) system=apple-darwin program=runner-fleet ;;
  MINGW* | MSYS* | CYGWIN*) system=pc-windows-msvc program=runner-fleet.exe ;;
  *) compile "no release is built for $(uname -s)" ;;
esac
archive="runner-fleet-$(uname -m | sed 's/arm64/aarch64/')-$system.tar.gz"

download SHA256SUMS || compile "there is no public release $tag"
if [ "$ref" != "$tag" ]; then
  # A branch or a commit may state the release's version, and still hold other code.
  commits=$(GIT_TERMINAL_PROMPT=0 git ls-remote "$repository" "refs/tags/$tag" "refs/tags/$tag^{}" | cut -f 1) ||
    fail "cannot look up the tag $tag"
  grep -qxF -- "$ref" <<<"$commits" || compile "$ref is not the release $tag"
fi
expected=$(tr -d '\r*' <"$work/SHA256SUMS" | awk -v name="$archive" '$2 == name { print $1 }')
if [ -z "$expected" ]; then
  grep -q ' .\?runner-fleet-' "$work/SHA256SUMS" || fail "SHA256SUMS of the release $tag lists no binary"
  compile "the release $tag has no $archive"
fi
download "$archive" || fail "the release $tag lists $archive, but does not have it"

# macOS has only the second of these.
if command -v sha256sum >/dev/null; then digest=(sha256sum); else digest=(shasum -a 256); fi
actual=$("${digest[@]}" <"$work/$archive" | cut -d ' ' -f 1)
[ "$actual" = "$expected" ] || fail "$archive does not have the checksum that SHA256SUMS gives it, so nothing was installed"
(cd "$work" && tar -xzf "$archive" "$program")
mv "$work/$program" "$root/bin/"
