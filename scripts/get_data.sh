#!/usr/bin/env bash
# Download a public benchmark from its origin and check its checksums. See docs/data.md.
#
#   scripts/get_data.sh NAME [DIR]     DIR defaults to data/NAME
#
# SETIE_DATA_URL replaces https://github.com, and SETIE_DATA_TABLE replaces scripts/datasets.tsv.
set -euo pipefail
export LC_ALL=C # an archive's checksum depends on the order of its files

table=${SETIE_DATA_TABLE:-$(dirname "$0")/datasets.tsv}
base=${SETIE_DATA_URL:-https://github.com}
name=${1:-}
dir=${2:-data/$name}

say() { printf '%s\n' "$*" >&2; }

sha256() {
    if command -v sha256sum >/dev/null; then sha256sum "$@"; else shasum -a 256 "$@"; fi
}

# is_right FOLDER: whether FOLDER holds the current row's file, or files, with the right checksum.
is_right() {
    local found
    if [[ $kind == archive ]]; then
        found=$(cd "$1" && sha256 -- $path | sha256) # unquoted, since it is a glob
    else
        found=$(sha256 <"$1/$path")
    fi
    [[ ${found%% *} == "$checksum" ]]
} 2>/dev/null

# Download the current row into the empty folder $stage, and move it to $dir once it is checked.
fetch() {
    local url=${base%/}/$origin
    say "Downloading $url"
    curl --fail --silent --show-error --location --retry 2 --connect-timeout 30 \
        --create-dirs --output "$stage/download" "$url" || return
    if [[ $kind == archive ]]; then
        tar -xzf "$stage/download" -C "$stage" --strip-components 1 || return
        is_right "$stage/$folder" || { say "Wrong checksum: $url"; return 1; }
        (cd "$stage/$folder" && mv -- $path "$dir")
    else
        mkdir -p "$(dirname "$stage/$path")" && mv "$stage/download" "$stage/$path" || return
        is_right "$stage" || { say "Wrong checksum: $url"; return 1; }
        mkdir -p "$(dirname "$dir/$path")" && mv "$stage/$path" "$dir/$path"
    fi
}

rows=$(awk -F '\t' -v name="$name" 'NF > 1 && $1 == name' "$table")
if [[ -z $rows || $# -gt 2 ]]; then
    [[ -z $name || -n $rows ]] || say "Unknown data set: $name"
    say "Usage: $0 NAME [DIR]"
    say "Names:$(awk -F '\t' 'NF > 1 && !/^#/ && !seen[$1]++ { printf " %s", $1 }' "$table")"
    exit 2
fi
command -v curl >/dev/null || { say "curl is not installed."; exit 1; }
sha256 </dev/null >/dev/null 2>&1 || { say "Neither sha256sum nor shasum is installed."; exit 1; }

[[ $dir == /* ]] || dir=$PWD/$dir
mkdir -p "$dir"
stage=$dir/.download.$$ # on the same file system, so that a file appears whole or not at all
trap 'rm -rf "$stage"' EXIT

failed=
while IFS=$'\t' read -r _ kind path checksum origin folder; do
    if [[ $kind == note ]]; then
        say "$path"
    elif ! is_right "$dir"; then
        fetch || failed+=" $path"
        rm -rf "$stage"
    fi
done <<<"$rows"

if [[ -n $failed ]]; then
    say "$name is incomplete. Could not get:$failed"
    exit 1
fi
say "$name is in $dir"
