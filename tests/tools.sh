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
