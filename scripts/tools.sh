# shellcheck shell=bash
# Installs programs from conda-forge into one folder. Source it from the project's root.
tools="${E2E_TOOLS:-$PWD/.tools}"

# conda_install FOLDER PACKAGE
conda_install() {
  [ -d "$tools/$1/bin" ] && return
  local installer
  if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "cannot install $2: put it on the PATH, or install micromamba" >&2
    return 1
  fi
  "$installer" create --yes --quiet --prefix "$tools/$1" --override-channels --channel conda-forge "$2" >&2
}

# need PROGRAM PACKAGE
need() {
  command -v "$1" >/dev/null && return
  conda_install "$1" "$2"
  export PATH="$PATH:$tools/$1/bin"
}

need_api_server() {
  need kubectl kubernetes-client=1.34
  need kube-apiserver kubernetes-server=1.34
  need etcd etcd
  need etcdctl etcd
  need openssl openssl
}

need_e2e_tools() {
  need_api_server
  need kustomize kustomize
  need actionlint actionlint
  # The oldest that a supported Argo CD bundles.
  conda_install kustomize-5.4 kustomize=5.4.3
}

need_buildah() {
  command -v buildah >/dev/null && return
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq buildah >/dev/null
}
