# shellcheck shell=bash
# Sourced from the repository's root by scripts/test, .ci/run and bench/run.
# Each need_* function installs only what is missing, and leaves it on PATH. Programs come from apt, Homebrew or
# conda-forge, whichever has them first; all but apt's and Homebrew's go under target/tools.

tools=$PWD/target/tools
venv=$tools/venv

has() { command -v "$1" >/dev/null; }

# Last on PATH, because Valkey's folder also holds a program named redis-server.
use_folders() {
  local folder
  for folder in "$@"; do
    if [[ -d $folder ]]; then export PATH=$PATH:$folder; fi
  done
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

with_apt() {
  [[ -n $1 ]] && has apt-get && { ((EUID == 0)) || has sudo; } || return
  if [[ -z ${apt_updated:-} ]]; then
    apt_updated=yes
    as_root apt-get update -qq
  fi
  apt-get install --simulate "$1" &>/dev/null &&
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$1" &&
    use_folders /usr/lib/postgresql/*/bin
}

# Unlinked, because Homebrew refuses to link both Redis and Valkey.
with_brew() {
  [[ -n $1 ]] && has brew && { brew list "$1" &>/dev/null || brew install --skip-link "$1"; } &&
    use_folders "$(brew --prefix "$1")/bin"
}

with_conda_forge() {
  [[ -n $1 ]] && has micromamba && micromamba create --yes --quiet --prefix "$tools/$1" --channel conda-forge "$1" &&
    use_folders "$tools/$1/bin"
}

# need PROGRAM APT_PACKAGE HOMEBREW_FORMULA CONDA_FORGE_PACKAGE
# An empty name leaves that source out.
need() {
  has "$1" || use_folders "$tools/$4/bin"
  has "$1" && return
  echo "Looking for a package with $1" >&2
  { with_apt "$2" || with_brew "$3" || with_conda_forge "$4"; } && has "$1" && return
  echo "Could not install $1. Put it on PATH.${2:+ It is $2 in apt.}${3:+ It is $3 in Homebrew.}" \
    "${4:+It is $4 in conda-forge, which this script uses if micromamba is on PATH.}" >&2
  return 1
}

need_servers() {
  use_folders /usr/lib/postgresql/*/bin
  need redis-server redis-server redis redis-server
  need initdb postgresql postgresql@17 postgresql
}

# After need_servers. conda-forge comes first, because Ubuntu 24.04's pgvector is too old. It brings a Postgres of its
# own, which is kept where only the tests that ask for pgvector find it. The others add it to the usual Postgres.
need_pgvector() {
  local prefix=$tools/off-path/pgvector major
  [[ -x $prefix/bin/initdb ]] && return
  has micromamba && micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge postgresql pgvector && return
  major=$(initdb --version | grep -oE '[0-9]+' | head -n 1)
  [[ -f /usr/share/postgresql/$major/extension/vector.control ]] && return
  with_apt "postgresql-$major-pgvector" && return
  has brew && { brew list pgvector &>/dev/null || brew install pgvector; }
}

need_helm() { need helm "" helm kubernetes-helm; }

# Tries them all. Debian 12's Compose is too old, and its etcd would start as a service.
need_deploy_tools() {
  local status=0
  need_helm || status=1
  need kube-apiserver "" "" kubernetes-server || status=1
  need etcd "" etcd etcd || status=1
  need docker-compose "" docker-compose docker-compose || status=1
  need prometheus prometheus prometheus prometheus || status=1
  need promtool promtool prometheus "" || status=1
  need tini tini "" tini || status=1
  return $status
}

# Not put on PATH: the programs are in $venv/bin.
need_python() {
  cmp -s requirements-dev.txt "$venv/requirements-dev.txt" && return
  need python3 python3-venv python python
  python3 -c 'import ensurepip' 2>/dev/null || with_apt python3-venv
  python3 -m venv --clear "$venv"
  "$venv/bin/pip" install --quiet --requirement requirements-dev.txt
  cp requirements-dev.txt "$venv/"
}

# need_node_modules FOLDER
need_node_modules() {
  need npm npm node nodejs
  cmp -s "$1"/{,node_modules/}package-lock.json && return
  npm ci --prefix "$1" --ignore-scripts --loglevel error
  cp "$1"/{,node_modules/}package-lock.json
}

need_bullmq() { need_node_modules bench/bullmq; }
