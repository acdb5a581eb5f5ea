# shellcheck shell=bash
# Functions that install Debian and Ubuntu packages, for other scripts to source.

apt_is_updated=

as_root() {
  if [[ $EUID -eq 0 ]]; then "$@"; else sudo "$@"; fi
}

update_apt_once() {
  [[ $apt_is_updated ]] || as_root apt-get update -qq
  apt_is_updated=yes
}

# Installs those of the named packages that are missing.
install_packages() {
  local package missing=()
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt-get here. If the build fails, install your system's: $*" >&2
    return
  fi
  for package; do
    if [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) != installed ]]; then
      missing+=("$package")
    fi
  done
  [[ ${#missing[@]} -gt 0 ]] || return 0
  echo "Installing ${missing[*]}"
  update_apt_once
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

download_package() {
  (cd "$2" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$1")
}

# Unpacks a package into a folder, without installing it or what it depends on.
unpack_package() {
  local package=$1 folder=$2
  mkdir -p "$folder"
  # Only updating the lists needs root, so that is done only if they turn out to be stale.
  if ! download_package "$package" "$folder" 2>/dev/null; then
    update_apt_once
    download_package "$package" "$folder"
  fi
  dpkg-deb --extract "$folder"/*.deb "$folder"
  rm "$folder"/*.deb
}
