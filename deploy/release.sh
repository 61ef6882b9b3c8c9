#!/bin/bash
# Builds a release archive and a wheel for this platform, and their checksums, in dist/ or the given folder.
# `GOARCH=arm64 release.sh` builds for linux/arm64 on another Linux, with aarch64-linux-gnu-gcc or $CC.
# Needs git, GNU tar, and a clone without changes. The same commit and compilers give the same bytes.
set -euo pipefail
export LC_ALL=C
umask 022
target=(CGO_ENABLED=1 "GOARCH=$(go env GOARCH)")
if [ "$(go env GOARCH)" = arm64 ] && [ "$(go env GOHOSTARCH)" != arm64 ]; then
	target+=("CC=${CC:-aarch64-linux-gnu-gcc}")
fi
platform=$(go env GOOS)-$(go env GOARCH)
unset GOARCH # the tools run here
out=$(realpath -m "${1:-$(dirname "$0")/../dist}")
cd "$(dirname "$0")/.."
changes=$(git status --short)
[ -z "$changes" ] || { printf 'A release is made from a commit. Commit or remove:\n%s\n' "$changes" >&2; exit 2; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git -c advice.detachedHead=false clone -q . "$work/source" # Go stamps no commit in a linked work tree, and ignored files stay out
cd "$work/source"

# licences FOLDER... prints the licence files that lie directly in these folders.
licences() {
	find "$@" -maxdepth 1 -type f -iregex '.*/\(licen[cs]e\|copying\|notice\|patents\)[^/]*' ! -name '*.go' | sort -u |
		while read -r file; do printf '\n---- %s\n\n%s\n' "${file#"$1"/}" "$(cat "$file")"; done
}

# notices covers every module that is linked, with the licences of the folders from its root down to each package.
notices() {
	cat <<-TEXT
		The ablate binary contains the software below. Each module's source, as it was used, can be had with
		\`go mod download MODULE@VERSION\`; that includes those under the Mozilla Public License.
		It also contains SQLite, which is in the public domain.
		Portions of this software are copyright © The FreeType Project (www.freetype.org). All rights reserved.
		They are used under the FreeType License.

		======== $(go env GOVERSION)
		$(licences "$(go env GOROOT)")
	TEXT
	env "${target[@]}" go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}}	{{.Dir}}	{{$.Dir}}{{end}}{{end}}' ./cmd/ablate >"$work/packages"
	cut -f1,2 "$work/packages" | sort -u | while IFS=$'\t' read -r module root; do
		mapfile -t folders < <(awk -F'\t' -v root="$root" '$2 == root { for (d = $3; d != root; sub(/\/[^\/]*$/, "", d)) print d }' "$work/packages")
		text=$(licences "$root" "${folders[@]}")
		case $module in
		github.com/golang/freetype@*) text+=$'\n\n'$(cat "$root/licenses/ftl.txt") ;;
		github.com/cactus/go-statsd-client/statsd@*) text=$'\nUnder the licence of github.com/cactus/go-statsd-client/v5, whose repository it is part of.' ;;
		github.com/nexus-rpc/nexus-proto-annotations@v0.1.0) text=$'\nThis version, which Temporal\'s API requires, was published without a licence file.' ;;
		esac
		[ -n "$text" ] || { echo "$module has no licence file: find its terms, and add a case to $0" >&2; exit 1; }
		printf '\n======== %s\n%s\n' "$module" "$text"
	done
}

mkdir "$work/files"
notices >"$work/files/THIRD-PARTY-NOTICES"
git archive HEAD README.md CHANGELOG.md LICENSE docs examples | tar -x -C "$work/files"
env "${target[@]}" go build -trimpath -buildvcs=true -ldflags='-s -w' -o "$work/files/ablate" ./cmd/ablate

version=$(sed -n 's/^const release = "\(.*\)"$/\1/p' cmd/ablate/version.go)
grep -qx "## $version" CHANGELOG.md || { echo "CHANGELOG.md has no heading for $version, the version in cmd/ablate/version.go" >&2; exit 1; }
name=ablate-$version-$platform
mv "$work/files" "$work/$name"
mkdir -p "$out"
tar -c -C "$work" --sort=name --mtime="@$(git log -1 --format=%ct)" --owner=0 --group=0 --numeric-owner --mode=go-w "$name" |
	gzip -n >"$out/$name.tar.gz"
(cd "$out" && sha256sum "$name.tar.gz" >"$name.tar.gz.sha256")
wheel=$(go run ./deploy/wheel "$work/$name" "$version" "$out")
(cd "$out" && sha256sum "${wheel##*/}" >"$wheel.sha256")
printf '%s\n' "$out/$name.tar.gz" "$wheel"
