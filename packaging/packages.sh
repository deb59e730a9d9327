# shellcheck shell=bash
# What ./dev needs from the system, and how it gets it. Sourced; see `need`.

# Each row: the groups that need it; its package in Debian and Ubuntu, and in conda-forge; and how to
# see on any system that it is there. `speed` only makes builds faster: it comes along, and is never
# asked for. A test that needs what conda-forge lacks is skipped.
readonly PACKAGES='
build            g++                      gxx             program  c++
build            binutils                 binutils        program  ar
build            cmake                    cmake           program  cmake
build            ninja-build              ninja           program  ninja
build            pkgconf                  pkg-config      program  pkg-config
build            libboost-filesystem-dev  libboost-devel  library  libboost_filesystem.so
build            libfmt-dev               fmt             header   fmt/format.h
build            libcli11-dev             cli11           header   CLI/CLI.hpp
build            libtomlplusplus-dev      tomlplusplus    header   toml++/toml.h
build            nlohmann-json3-dev       nlohmann_json   header   nlohmann/json.hpp
build            libzstd-dev              zstd            module   libzstd
build            libxxhash-dev            xxhash          module   libxxhash
build            libisal-dev              isa-l           module   libisal
build            libdw-dev                elfutils        header   elfutils/libdwfl.h
build            libfuse3-dev             libfuse3        module   fuse3
speed            ccache                   ccache          program  ccache
speed            mold                     -               program  mold
demo             sqlite3                  sqlite          program  sqlite3
demo,servers     postgresql               postgresql      program  initdb
catch            catch2                   catch2          header   catch2/catch.hpp catch2/catch_all.hpp
catch            librapidcheck-dev        rapidcheck      header   rapidcheck.h
catch            libseccomp-dev           libseccomp      module   libseccomp
catch            liburing-dev             liburing        module   liburing
package          dpkg-dev                 -               program  dpkg-shlibdeps
package          file                     file            program  file
static           libbz2-dev               -               library  libbz2.a
static           liblzma-dev              -               library  liblzma.a
test             redis-server             redis-server    program  redis-server
test             python3-plyvel           plyvel          python   plyvel
test,bench       strace                   strace          program  strace
test,bench,clang procps                   procps-ng       program  pgrep
test,bench       python3                  python          python   sys
test,lint        git                      git             program  git
test,lint,bench  jq                       jq              program  jq
test             parallel                 parallel        program  parallel
test             libxml2-utils            libxml2         program  xmllint
test             groff-base               groff           program  groff
test             chromium                 -               program  chromium chromium-browser google-chrome
test             fuse3                    -               program  fusermount3
test             e2fsprogs                e2fsprogs       program  mkfs.ext4
test             xfsprogs                 -               program  mkfs.xfs
test             btrfs-progs              btrfs-progs     program  mkfs.btrfs
clang            clang-19                 clangxx=19      program  clang++-19
clang            llvm-19                  llvm-tools=19   program  llvm-symbolizer-19
clang            libclang-rt-19-dev       compiler-rt=19  runtime  include/fuzzer/FuzzedDataProvider.h
lint             clang-format-19          clang-format=19 program  clang-format-19
lint             clang-tidy-19            -               program  clang-tidy-19
lint             shellcheck               shellcheck      program  shellcheck
lint             flake8                   flake8          program  flake8
lint             mypy                     mypy            program  mypy
lint             node-typescript          typescript      program  tsc
'
readonly CONDA=$PWD/build/conda

# found KIND NAME
found() {
  case $1 in
    program)
      local folders=(/usr/sbin /sbin /usr/lib/postgresql/*/bin /usr/pgsql-*/bin)
      PATH=$PATH$(printf ':%s' "${folders[@]}") type -P "$2"
      ;;
    python) "${PYTHON3:-/usr/bin/python3}" -c "import $2" ;;
    header) printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$2" | c++ -E -x c++ - ;;
    library) [[ $(c++ -print-file-name="$2") == /* ]] ;;
    module) pkg-config --exists "$2" ;;
    runtime) [[ -e $(clang++-19 -print-resource-dir)/$2 ]] ;;
  esac >/dev/null 2>&1
}

# rows GROUP...: the rows that these groups need, without their groups.
rows() {
  local groups row group
  while read -r groups row; do
    for group in "$@"; do
      if [[ ,$groups, == *,$group,* ]]; then echo "$row" && break; fi
    done
  done <<<"$PACKAGES"
}

# Prints Debian's packages that the given groups need and the system lacks.
missing_packages() {
  local package kind names name
  while read -r package _ kind names; do
    for name in $names; do
      if found "$kind" "$name"; then continue 2; fi
    done
    echo "$package"
  done < <(rows "$@")
}

install_with_apt() {
  local missing as_root=()
  mapfile -t missing < <(missing_packages "$@" speed)
  echo "./dev: installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive
    apt-get -q -o DPkg::Lock::Timeout=300)
  # One broken source must not stop us: if it matters, the installation fails.
  "${apt[@]}" update >&2 || true
  # Ubuntu has Chromium only as a snap.
  if grep -qs ubuntu /etc/os-release; then
    mapfile -t missing < <(printf '%s\n' "${missing[@]}" | grep -vx chromium)
  fi
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2
}

conda_program() { type -P micromamba || type -P mamba || type -P conda; }

# All of the groups' packages go into build/conda, since its compiler sees no library of the system.
use_conda() {
  local missing=() package verb=install
  while read -r _ package _; do
    [[ $package == - ]] || compgen -G "$CONDA/conda-meta/${package%=*}-[0-9]*.json" >/dev/null ||
      missing+=("$package")
  done < <(rows "$@" speed)
  if [[ ! -d $CONDA/conda-meta ]]; then
    verb=create
    rm -f build/*/CMakeCache.txt # each remembers its compiler
  fi
  if ((${#missing[@]} > 0)); then
    echo "./dev: installing ${missing[*]} from conda-forge in build/conda" >&2
    "$(conda_program || echo micromamba)" $verb --quiet --yes --prefix "$CONDA" \
      --override-channels --channel conda-forge "${missing[@]}" >&2
  fi
  export PATH=$CONDA/bin:$CONDA/sbin:$PATH CMAKE_PREFIX_PATH=$CONDA PYTHON3=$CONDA/bin/python3
}

# need GROUP...: installs what is missing, or lists it and exits.
need() {
  local missing
  if [[ ${DEV_PACKAGES-} == ignore ]]; then return; fi
  if [[ ${DEV_PACKAGES-} == conda || -d $CONDA/conda-meta ]]; then
    use_conda "$@"
    return
  fi
  mapfile -t missing < <(missing_packages "$@")
  if ((${#missing[@]} == 0)); then return; fi

  if [[ -e /etc/debian_version ]] && found program apt-get &&
    { ((EUID == 0)) || found program sudo; }; then
    install_with_apt "$@"
  elif conda_program >/dev/null; then
    use_conda "$@"
  else
    {
      echo "./dev: these are missing, by the names of their packages in Debian:"
      printf '  %s\n' "${missing[@]}"
      echo "Install them, or micromamba, with which ./dev gets them all from conda-forge."
      echo "Or set DEV_PACKAGES=ignore to try without them."
    } >&2
    exit 2
  fi
}
