# shellcheck shell=bash
# Makes Python environments. Source this file from the repository's root.

source scripts/lib/packages.sh

# install_venv FOLDER REQUIREMENTS
# Makes FOLDER an environment that holds REQUIREMENTS, unless it is one already.
install_venv() {
  local folder=$1 requirements=$2
  local installed=$folder/requirements.txt
  if cmp --silent "$requirements" "$installed" && [[ -x $folder/bin/python ]]; then
    return
  fi
  install_packages ca-certificates python3 python3-venv
  echo "Installing $requirements into $folder" >&2
  python3 -m venv --clear "$folder"
  "$folder/bin/python" -m pip install --quiet --disable-pip-version-check \
    --requirement "$requirements" >&2
  cp "$requirements" "$installed"
}
