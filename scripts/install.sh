#!/bin/sh
# Installs or upgrades cdsh from a release, without root.
set -eu

# scripts/release --url fills this in.
published_at=

usage='usage: install.sh [--dir FOLDER] [RELEASE]
  RELEASE  the address or the folder that holds SHA256SUMS and the archives
  --dir    where to put cdsh [default: ~/.local/bin]'

fail() {
  printf 'install.sh: %s\n' "$1" >&2
  exit "${2:-1}"
}

has() {
  command -v "$1" >/dev/null 2>&1
}

find_target() {
  case $(uname -s) in
    Linux) system=linux ;;
    Darwin) system=darwin ;;
    *) fail "there is no build for $(uname -s). cdsh runs on Linux and macOS; on Windows, use WSL." ;;
  esac
  case $(uname -m) in
    x86_64 | amd64) processor=x64 ;;
    aarch64 | arm64) processor=arm64 ;;
    *) fail "there is no build for $(uname -m). cdsh runs on x64 and arm64." ;;
  esac
  # Under Rosetta, uname names the emulated processor.
  if [ $system = darwin ] && [ "$(sysctl -n hw.optional.arm64 2>/dev/null)" = 1 ]; then processor=arm64; fi
  if [ $system = linux ] && ldd --version 2>&1 | grep -q musl; then
    fail "there is no build for musl, which this system uses. cdsh needs glibc."
  fi
  archive=cdsh-$system-$processor.tar.gz
}

fetch() {
  case $release in
    http://* | https://*)
      if has curl; then
        curl --fail --silent --show-error --location --globoff --output "$scratch/$1" "$release/$1"
      elif has wget; then
        wget -q -O "$scratch/$1" "$release/$1"
      else
        fail "downloading needs curl or wget."
      fi
      ;;
    *) cp -- "$release/$1" "$scratch/$1" ;;
  esac || fail "could not get $release/$1. Nothing was installed."
}

checksum() {
  if has sha256sum; then
    sha256sum
  elif has shasum; then
    shasum -a 256
  else
    fail "checking the download needs sha256sum or shasum."
  fi
}

download() {
  fetch SHA256SUMS
  expected=$(tr -d '\r' <"$scratch/SHA256SUMS" | awk -v name="$archive" '$2 == name { print $1 }')
  [ -n "$expected" ] || fail "$release/SHA256SUMS does not list $archive. Nothing was installed."
  fetch "$archive"
  found=$(checksum <"$scratch/$archive")
  [ "${found%% *}" = "$expected" ] ||
    fail "$archive does not match its checksum, so the download is damaged. Nothing was installed; try again."
}

main() {
  release=$published_at
  folder=
  while [ $# -gt 0 ]; do
    case $1 in
      --dir)
        [ -n "${2:-}" ] || fail "--dir needs a folder." 2
        folder=$2
        shift
        ;;
      -h | --help) echo "$usage" && exit ;;
      -*) fail "unknown option $1
$usage" 2 ;;
      *) release=$1 ;;
    esac
    shift
  done
  [ -n "$release" ] || fail "name the release to install from.
$usage" 2
  release=${release%/}
  folder=${folder:-$HOME/.local/bin}
  case $folder in /*) ;; *) folder=$PWD/$folder ;; esac
  find_target

  [ ! -d "$folder/cdsh" ] || fail "$folder/cdsh is a folder. Move it, or choose another place with --dir."
  # Beside its final place, so that one rename swaps it in under any agent that is using it.
  scratch=$(mkdir -p "$folder" && mktemp -d "$folder/.cdsh-install.XXXXXX") ||
    fail "cannot write to $folder. Choose another folder with --dir."
  trap 'rm -rf "$scratch"' EXIT
  trap 'exit 1' HUP INT TERM
  download
  tar -xzOf - cdsh <"$scratch/$archive" >"$scratch/cdsh" || fail "could not unpack $archive. Nothing was installed."
  chmod 755 "$scratch/cdsh"
  version=$("$scratch/cdsh" --version </dev/null) || fail "$archive does not run here. Nothing was installed."
  mv -f "$scratch/cdsh" "$folder/cdsh"

  printf 'Installed cdsh %s as %s\n' "$version" "$folder/cdsh"
  case :$PATH: in
    *:"$folder":*) ;;
    *) printf 'Add %s to your PATH.\n' "$folder" ;;
  esac
  echo 'Next, connect your agents: cdsh setup'
}

# Last, so that a script which is cut short on its way into sh does nothing.
main "$@"
