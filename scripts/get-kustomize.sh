#!/usr/bin/env bash
# Puts kustomize into ROOT/bin, for the action and the pre-commit hook, if runner-fleet finds that it needs one.
# Usage: get-kustomize.sh ROOT ARGUMENT OF runner-fleet...
#
# It downloads kustomize's own release and verifies its checksum. KUSTOMIZE_RELEASES names a mirror of those releases.
set -euo pipefail
root=$1
shift
version=v5.8.1
address="${KUSTOMIZE_RELEASES:-https://github.com/kubernetes-sigs/kustomize/releases/download}/kustomize/$version"

fail() {
  echo "error: $1" >&2
  exit 2
}

if command -v kustomize >/dev/null || [ -x "$root/bin/kustomize" ]; then exit; fi
said=$("$root/bin/runner-fleet" "$@" 2>&1) || true
[[ $said == *no-kustomize* ]] || exit 0

case $(uname -s) in
  Linux) system=linux ;;
  Darwin) system=darwin ;;
  *) fail "runner-fleet needs kustomize 5 on the PATH here: install it" ;;
esac
archive="kustomize_${version}_${system}_$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/').tar.gz"
work=$(mktemp -d "$root/download.XXXXXX")
trap 'rm -rf "$work"' EXIT
for file in checksums.txt "$archive"; do
  curl --fail --silent --show-error --location --retry 2 --connect-timeout 30 --output "$work/$file" "$address/$file" ||
    fail "cannot download $file of kustomize $version: install kustomize 5, or set KUSTOMIZE_RELEASES"
done

# macOS has only the second of these.
if command -v sha256sum >/dev/null; then digest=(sha256sum); else digest=(shasum -a 256); fi
actual=$("${digest[@]}" <"$work/$archive" | cut -d ' ' -f 1)
grep -qxF -- "$actual  $archive" "$work/checksums.txt" || fail "$archive does not have its checksum, so nothing was installed"
(cd "$work" && tar -xzf "$archive" kustomize)
mv "$work/kustomize" "$root/bin/"
