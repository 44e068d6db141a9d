# Sourced by ./quickstart and .ci/run.

# What building, testing and running need.
build_packages=(gcc libc6-dev ninja-build cmake pkg-config ocl-icd-opencl-dev pocl-opencl-icd
  libclblast-dev libpapi-dev libhwloc-dev libjansson-dev liburing-dev zlib1g-dev libcmocka-dev)
# An MPI that is already there, as on a cluster, is the one to use.
if ! command -v mpicc >/dev/null || ! command -v mpiexec >/dev/null; then
  build_packages+=(mpich libmpich-dev)
fi

# Installs those of the named Debian packages that are missing, and says which.
install_missing() {
  if ! command -v apt-get >/dev/null; then
    echo "No apt-get here: assuming that your system's equivalents of these are installed: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing: ${missing[*]}" >&2
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "That needs root and there is no sudo: have them installed, then run this again." >&2
      return 1
    fi
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}
