#!/usr/bin/env bash
# Installs what recko needs on Debian, builds it, and runs the demo or the tests.
set -euo pipefail

usage() {
  cat <<'EOF'
usage: cmake/bootstrap.sh demo | test | build | lint | package [PRESET]

  build    install what is missing and build build/recko
  demo     build, then simulate and reconstruct a Derenzo phantom into demo/
  test     build, then run the tests
  lint     build, then run the format and static checks
  package  build for other machines too, and make a .deb, both in build-package/

PRESET is openmp (the default), serial-debug or cuda; the last two build in build-PRESET/.
Set CMAKE_PREFIX_PATH to use your own Kokkos and Kokkos Kernels, and RECKO_JOBS to limit the
number of compilers that run at once.
EOF
}

action=${1:-}
preset=${2:-openmp}
case $action in
  demo | test | build | lint) ;;
  package) [[ $preset == openmp ]] || { usage >&2; exit 2; } ;;
  -h | --help) usage; exit 0 ;;
  *) usage >&2; exit 2 ;;
esac

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
case $preset in
  openmp) build=$root/build ;;
  serial-debug | cuda) build=$root/build-$preset ;;
  *) usage >&2; exit 2 ;;
esac
cache=${XDG_CACHE_HOME:-$HOME/.cache}/recko
jobs=${RECKO_JOBS:-$(getconf _NPROCESSORS_ONLN)}

say() { printf 'bootstrap: %s\n' "$*"; }
die() { say "$*" >&2; exit 1; }
is_debian() { [[ -f /etc/debian_version ]] && command -v apt-get >/dev/null; }

as_root() {
  if [[ $(id -u) == 0 ]]; then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    die "there is no sudo here; ask an administrator to run: $*"
  fi
}

install_packages() {
  local wanted=(g++ cmake ninja-build pkgconf xz-utils libopenmpi-dev openmpi-bin libhdf5-dev
    libcli11-dev libtomlplusplus-dev libfmt-dev zlib1g-dev libssl-dev liblzf-dev libnifti2-dev
    nlohmann-json3-dev libcairo2-dev libdcmtk-dev fonts-dejavu-core
    libopenblas-openmp-dev liblapacke-dev libfftw3-dev libmumps-dev libsuitesparse-dev libmatio-dev)
  case $action in
    test | lint)
      wanted+=(libgtest-dev python3-pytest python3-h5py python3-scipy python3-pil python3-nibabel
        python3-pydicom python3-pip python3-matplotlib dcm2niix medcon locales
        chromium chromium-driver python3-selenium)
      ;;
    package) wanted+=(dpkg-dev file) ;;
  esac
  if [[ $action == lint ]]; then
    wanted+=(clang-format-19 clang-tidy-19 libomp-19-dev flake8 mypy shellcheck git)
  fi
  local missing=() package
  for package in "${wanted[@]}"; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -x installed >/dev/null ||
      missing+=("$package")
  done
  if ((${#missing[@]} == 0)); then
    say "all Debian packages are there"
    return
  fi
  say "installing ${missing[*]}"
  as_root apt-get update -qq || say "some package lists could not be updated; using the others"
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

name_packages() {
  say "this is not Debian, so nothing is installed for you. recko needs:
  a C++20 compiler with OpenMP, CMake 3.25, Ninja, Kokkos and Kokkos Kernels (3.4 or later),
  MPI, HDF5, CLI11, toml++, fmt, zlib, OpenSSL, liblzf, nifti_clib, nlohmann-json,
  and Cairo with Fontconfig and a font;
  for the jobs other than PET, LAPACKE, FFTW, MUMPS, SuiteSparse and matio;
  for DICOM, DCMTK, and for GATE's trees, ROOT, or else recko does without those formats;
  for the tests, GoogleTest and Python with pytest, h5py, SciPy, Pillow and NiBabel,
  and for some of them pydicom, petsird, Matplotlib, dcm2niix, and Selenium with Chromium.
  docs/guides/installing.md shows how to get them from modules, Spack or conda-forge"
}

# Succeeds if CMake finds Kokkos Kernels and a Kokkos whose default backend is $1.
have_kokkos() {
  local probe status=0
  probe=$(mktemp -d)
  cmake -S "$root/cmake/probe" -B "$probe" -G Ninja -DBACKEND="$1" >/dev/null 2>&1 || status=$?
  rm -rf "$probe"
  return $status
}

# Debian's binary Kokkos is serial, so take the sources from its trilinos package. The source
# list is a private copy of the machine's own; no system setting changes.
fetch_kokkos() {
  [[ -f $cache/source/complete ]] && return
  say "downloading Kokkos and Kokkos Kernels (Debian's trilinos source package) to $cache"
  local apt=$cache/apt
  rm -rf "$apt" "$cache/source"
  mkdir -p "$apt/lists/partial" "$apt/cache" "$cache/source"
  # shellcheck disable=SC2016  # apt expands these fields itself
  apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' |
    awk -v release="$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" \
      '($2 == release || $2 ~ /^((old)*stable|testing|unstable|sid)$/) &&
       ($3 == "main" || $3 == "universe") { print "deb-src", $0 }' | sort -u >"$apt/sources.list"
  [[ -s $apt/sources.list ]] || die "apt knows no Debian archive to take the trilinos sources from"
  local private=(-qq -o "Dir::Etc::SourceList=$apt/sources.list" -o Dir::Etc::SourceParts=/dev/null
    -o "Dir::State::Lists=$apt/lists" -o "Dir::Cache=$apt/cache" -o "APT::Sandbox::User=$(id -un)")
  apt-get "${private[@]}" update || say "some source lists could not be read; using the others"
  (cd "$apt" && apt-get "${private[@]}" source --download-only trilinos)
  tar -xf "$apt"/trilinos_*.orig.tar.* -C "$cache/source" --strip-components=2 --wildcards \
    --no-wildcards-match-slash '*/packages/kokkos' '*/packages/kokkos-kernels'
  rm -rf "$apt"
  touch "$cache/source/complete"
}

# build_library NAME PREFIX [CMAKE OPTION]...
build_library() {
  local name=$1 prefix=$2
  shift 2
  local work=$prefix.build log=$prefix.log
  rm -rf "$work"
  { cmake -S "$cache/source/$name" -B "$work" -G Ninja -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_CXX_STANDARD=20 -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_PREFIX_PATH="$prefix" "$@" &&
    cmake --build "$work" -j "$jobs" && cmake --install "$work"; } >"$log" 2>&1 ||
    die "$name did not build; see $log"
  rm -rf "$work" "$log"
}

provide_kokkos() {
  local backend=OPENMP options=(-DKokkos_ENABLE_OPENMP=ON)
  case $preset in
    cuda)
      have_kokkos CUDA ||
        die "the cuda preset needs Kokkos 4 with CUDA in CMAKE_PREFIX_PATH; see docs/guides/installing.md"
      return
      ;;
    serial-debug) backend=SERIAL options=(-DKokkos_ENABLE_DEBUG_BOUNDS_CHECK=ON) ;;
  esac
  local prefix=$cache/kokkos-$preset
  if [[ ! -f $prefix/complete || -n ${CMAKE_PREFIX_PATH:-} ]] && have_kokkos $backend; then
    say "using the Kokkos that CMake finds"
    return
  fi
  if [[ -f $prefix/complete ]]; then
    say "Kokkos is already built in $prefix"
  else
    is_debian || die "found no Kokkos with the $backend backend; add one to CMAKE_PREFIX_PATH"
    fetch_kokkos
    say "building Kokkos and Kokkos Kernels in $prefix"
    build_library kokkos "$prefix" -DKokkos_ENABLE_SERIAL=ON "${options[@]}"
    build_library kokkos-kernels "$prefix" -DKokkosKernels_ADD_DEFAULT_ETI=OFF
    touch "$prefix/complete"
  fi
  export CMAKE_PREFIX_PATH=$prefix${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
}

# Debian has no petsird, so its makers' own package goes into the cache, for the tests alone.
provide_petsird() {
  local folder=$cache/python
  [[ -d $folder/petsird ]] ||
    /usr/bin/python3 -m pip install --quiet --no-deps --target "$folder" petsird==0.12.0 ||
    die "pip could not install petsird, which the tests need"
  export PYTHONPATH=$folder${PYTHONPATH:+:$PYTHONPATH}
}

if is_debian; then install_packages; else name_packages; fi
provide_kokkos
if [[ $action == test ]] && is_debian; then provide_petsird; fi

cd "$root"
[[ $action != package ]] || preset=package build=$root/build-package
case $action in
  test | lint)
    cmake --preset "$preset" -DRECKO_TESTS=ON -DRECKO_WERROR="${RECKO_WERROR:-OFF}" --log-level=WARNING
    cmake --build "$build" -j "$jobs"
    ;;
  *)
    cmake --preset "$preset" --log-level=WARNING
    cmake --build "$build" -j "$jobs" --target recko
    ;;
esac
say "built $build/recko"

case $action in
  demo)
    mkdir -p demo
    cd demo
    "$build/recko" run "$root/inputs/pet/demo-simulate.toml"
    "$build/recko" run "$root/inputs/pet/demo.toml" --set data.prompts=derenzo-counts.h5
    say "the result is demo/derenzo.h5, and its picture demo/derenzo.png"
    ;;
  test) ctest --test-dir "$build" --output-on-failure --no-tests=error -j "$jobs" ;;
  package) (cd "$build" && cpack) ;;
  lint) cmake/lint.sh "$build" "$jobs" ;;
esac
