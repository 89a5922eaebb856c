# shellcheck shell=bash
# Installs Debian packages. Source this file.

# install_packages PACKAGE...
# Installs those that are missing. Without apt, names them all and leaves it to the user.
# Writes only to standard error.
install_packages() {
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "This system has no apt. Install its equivalents of these Debian packages: $*" >&2
    return
  fi

  local package missing=()
  for package in "$@"; do
    if [[ $(dpkg-query --show --showformat '${db:Status-Status}\n' "$package" 2>/dev/null) != installed* ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]})) || return 0

  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Packages are missing. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    apt=(sudo "${apt[@]}")
  fi
  echo "Installing ${missing[*]}" >&2
  # One unreachable source fails the update, though the others may hold all that is needed.
  "${apt[@]}" update >&2 </dev/null || true
  "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# debian_mirror
# Prints the address of the Debian archive that this machine's apt has lists of, if any.
debian_mirror() {
  # shellcheck disable=SC2016  # Apt expands it.
  apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p
}
