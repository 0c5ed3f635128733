#!/usr/bin/env bash
# usage: opensearch.sh COMMAND [ARGUMENT...]
#
# Runs COMMAND beside an empty OpenSearch server on loopback, whose URL is in SETIE_OPENSEARCH_URL. The server and its
# indexes go when COMMAND ends. The first run installs it from conda-forge, with micromamba, in SETIE_OPENSEARCH_CACHE.
set -euo pipefail
[[ $# -ge 1 ]] || { sed -n '2,5s/^# \?//p' "$0" >&2; exit 2; }
version=3.5.0

fail() { printf '%s\n' "$*" >&2; exit 1; }

# OpenSearch does not run as root, so root starts it as nobody, from a folder that nobody may read.
cache=${XDG_CACHE_HOME:-$HOME/.cache} as_user=()
if ((EUID == 0)); then
  command -v setpriv >/dev/null || fail "OpenSearch does not run as root; run this as another user, or install setpriv"
  cache=/var/cache as_user=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
fi
cache=${SETIE_OPENSEARCH_CACHE:-$cache/fairseq-setie}
[[ $cache == /* ]] || cache=$PWD/$cache
prefix=$cache/opensearch-$version
home=$prefix/libexec/opensearch

if [[ ! -f $prefix/installed ]]; then
  command -v micromamba >/dev/null || fail "micromamba is not installed, and is needed to install OpenSearch"
  echo "installing OpenSearch $version in $prefix" >&2
  (
    umask 022
    rm -rf "$prefix"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge opensearch=$version >&2
    mkdir -p "$home/plugins" # the server needs this folder, and a package holds no empty ones
    touch "$prefix/installed"
  )
fi

work=$(mktemp -d "$cache/server.XXXXXX") server=
stop() {
  [[ -z $server ]] || { kill -KILL "$server" && wait "$server"; } 2>/dev/null || true # its data is not kept
  rm -rf "$work"
}
trap stop EXIT

cp -R "$home/config" "$work"
mkdir "$work/tmp"
grep -v -e logs/ -e HeapDump "$home/config/jvm.options" >"$work/config/jvm.options" # these write into the installation
cat >"$work/config/opensearch.yml" <<YAML
discovery.type: single-node
network.host: 127.0.0.1
http.port: 0
transport.port: 0
node.portsfile: true
path.data: "$work/data"
path.logs: "$work/logs"
cluster.routing.allocation.disk.threshold_enabled: false
YAML
((EUID != 0)) || chown -R nobody "$work"

OPENSEARCH_HOME=$home OPENSEARCH_JAVA_HOME=$prefix/lib/jvm OPENSEARCH_PATH_CONF=$work/config \
  OPENSEARCH_TMPDIR=$work/tmp OPENSEARCH_JAVA_OPTS="-Xms512m -Xmx512m -XX:TieredStopAtLevel=1 ${OPENSEARCH_JAVA_OPTS:-}" \
  ${as_user[@]+"${as_user[@]}"} "$home/bin/opensearch" </dev/null >"$work/log" 2>&1 &
server=$!

deadline=$((SECONDS + 300))
until [[ -s $work/logs/http.ports ]] && grep -q 'recovered .* indices into cluster_state' "$work/log"; do
  if ! kill -0 "$server" 2>/dev/null || ((SECONDS > deadline)); then
    tail -n 30 "$work/log" >&2
    fail "OpenSearch did not start; the end of its log is above"
  fi
  sleep 0.5
done

SETIE_OPENSEARCH_URL=http://$(head -n 1 "$work/logs/http.ports") "$@"
