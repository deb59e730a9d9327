# shellcheck shell=bash
# What ./dev needs from the system, and how it gets it. Sourced; see `need`.

# Each row: the groups that need it, Debian 12's package, and how to see on any system that it is
# there. `speed` only makes builds faster: it comes along on Debian, and is never asked for.
readonly PACKAGES='
build            g++                      program  c++
build            cmake                    program  cmake
build            ninja-build              program  ninja
build            pkgconf                  program  pkg-config
build            libboost-filesystem-dev  library  boost_filesystem
build            libfmt-dev               header   fmt/core.h
build            libcli11-dev             header   CLI/CLI.hpp
build            libtomlplusplus-dev      header   toml++/toml.h
build            nlohmann-json3-dev       header   nlohmann/json.hpp
build            libzstd-dev              module   libzstd
build            libxxhash-dev            module   libxxhash
build            libisal-dev              module   libisal
build            libdw-dev                module   libdw
build            libfuse3-dev             module   fuse3
speed            ccache                   program  ccache
speed            mold                     program  mold
demo             sqlite3                  program  sqlite3
servers          postgresql-15            program  initdb
catch            catch2                   header   catch2/catch.hpp catch2/catch_all.hpp
catch            librapidcheck-dev        header   rapidcheck.h
catch            libseccomp-dev           module   libseccomp
catch            liburing-dev             module   liburing
package          dpkg-dev                 program  dpkg-shlibdeps
package          file                     program  file
test             redis-server             program  redis-server
test             python3-plyvel           python   plyvel
test,bench       strace                   program  strace
test,bench,clang procps                   program  pgrep
test,bench       python3                  program  /usr/bin/python3
test,lint        git                      program  git
test,lint,bench  jq                       program  jq
test             parallel                 program  parallel
test             libxml2-utils            program  xmllint
test             groff-base               program  groff
test             chromium                 program  chromium chromium-browser google-chrome
test             fuse3                    program  fusermount3
test             e2fsprogs                program  mkfs.ext4
test             xfsprogs                 program  mkfs.xfs
test             btrfs-progs              program  mkfs.btrfs
clang            clang-19                 program  clang++-19
clang            llvm-19                  program  llvm-symbolizer-19
clang            libclang-rt-19-dev       runtime  include/fuzzer/FuzzedDataProvider.h
lint             clang-format-19          program  clang-format-19
lint             clang-tidy-19            program  clang-tidy-19
lint             shellcheck               program  shellcheck
lint             flake8                   program  flake8
lint             mypy                     program  mypy
lint             node-typescript          program  tsc
'

# found KIND NAME
found() {
  case $1 in
    program)
      local folders=(/usr/sbin /sbin /usr/lib/postgresql/*/bin /usr/pgsql-*/bin)
      PATH=$PATH$(printf ':%s' "${folders[@]}") type -P "$2"
      ;;
    python) /usr/bin/python3 -c "import $2" ;;
    header) printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$2" | c++ -E -x c++ - ;;
    library) [[ $(c++ -print-file-name="lib$2.so") == /* ]] ;;
    module) pkg-config --exists "$2" ;;
    runtime) [[ -e $(clang++-19 -print-resource-dir)/$2 ]] ;;
  esac >/dev/null 2>&1
}

# Prints the packages that the given groups need and the system lacks.
missing_packages() {
  local groups package kind names group name
  while read -r groups package kind names; do
    for group in "$@"; do
      [[ ,$groups, == *,$group,* ]] || continue
      for name in $names; do
        if found "$kind" "$name"; then continue 3; fi
      done
      echo "$package"
      break
    done
  done <<<"$PACKAGES"
}

is_debian_12() {
  grep -qsx 'ID=debian' /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release
}

# need GROUP...: installs what is missing, or lists it and exits.
need() {
  local missing as_root=()
  mapfile -t missing < <(missing_packages "$@")
  if ((${#missing[@]} == 0)) || [[ ${DEV_PACKAGES-} == ignore ]]; then return; fi

  if ! is_debian_12 || { ((EUID != 0)) && ! found program sudo; }; then
    {
      echo "./dev: these are missing, by the names of their packages in Debian 12:"
      printf '  %s\n' "${missing[@]}"
      echo "Install them and run ./dev again, or set DEV_PACKAGES=ignore to try without them."
    } >&2
    exit 2
  fi

  mapfile -t missing < <(missing_packages "$@" speed)
  echo "./dev: installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive
    apt-get -q -o DPkg::Lock::Timeout=300)
  # One broken source must not stop us: if it matters, the installation fails.
  "${apt[@]}" update >&2 || true
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2
}
