name: night

on:
  schedule:
    - cron: '17 1 * * *'
  workflow_dispatch:

permissions:
  contents: read

jobs:
  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 330
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      # Each night goes on from the corpora of the last.
      - uses: actions/cache/restore@v4
        with:
          path: corpora/fuzz/*/grown
          key: corpora-${{ github.run_id }}
          restore-keys: corpora-
      - run: ./dev fuzz --hours 4
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: corpora/fuzz/*/grown
          key: corpora-${{ github.run_id }}
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: findings
          path: build/fuzz/findings

  package:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: ./dev package
      - uses: actions/upload-artifact@v4
        with:
          name: package
          path: |
            build/release/walcrash_*.deb
            build/release/walcrash-*.tar.gz

  newest:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        compiler: [g++, clang++]
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      # With conda-forge's newest compilers and libraries, and warnings as errors.
      - if: matrix.compiler == 'clang++'
        run: micromamba create --yes --prefix "$PWD/build/conda" --override-channels -c conda-forge clangxx
      - run: ./dev test
        env:
          CXX: ${{ matrix.compiler }}
          DEV_PACKAGES: conda

  aarch64:
    runs-on: ubuntu-24.04-arm
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: ./dev build

  postgres:
    needs: package
    runs-on: ubuntu-latest
    timeout-minutes: 330
    container:
      image: debian:12
      options: --init --cap-add SYS_PTRACE
    strategy:
      fail-fast: false
      matrix:
        work: [scenarios, regress, fuzz]
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: package
      - run: apt-get update && apt-get install -y --no-install-recommends ./walcrash_*.deb postgresql
      - if: matrix.work == 'regress'
        run: |
          sed -i 's/^Types: deb$/& deb-src/' /etc/apt/sources.list.d/debian.sources
          apt-get update && apt-get install -y --no-install-recommends bison build-essential flex
          cd /tmp && apt-get source postgresql-15 && mv postgresql-15-*/ source && cd source
          ./configure --without-readline --without-zlib && make -C src/test/regress
      - if: matrix.work == 'fuzz'
        uses: actions/cache/restore@v4
        with:
          path: corpus
          key: sql-${{ matrix.shard }}-${{ github.run_id }}
          restore-keys: sql-${{ matrix.shard }}-
      # A shard never exits with 0. The merge gives the verdict, and fails if a report is missing.
      - env:
          WORK: ${{ matrix.work }}
        run: |
          case $WORK in
            regress) set -- --regress /tmp/source/src/test/regress --seed "$GITHUB_RUN_NUMBER" ;;
            fuzz) set -- --fuzz --corpus corpus --time-limit 14400 --keep-going ;;
          esac
          walcrash postgres "$@" --shard ${{ matrix.shard }}/4 --keep kept --json "$WORK-${{ matrix.shard }}.json" || true
      - if: always() && matrix.work == 'fuzz'
        uses: actions/cache/save@v4
        with:
          path: corpus
          key: sql-${{ matrix.shard }}-${{ github.run_id }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: ${{ matrix.work }}-${{ matrix.shard }}
          path: |
            ${{ matrix.work }}-*.json
            corpus/*/
            kept/

  full:
    runs-on: ubuntu-latest
    timeout-minutes: 330
    container:
      image: debian:12
      options: --init --cap-add SYS_PTRACE
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates
      - uses: mamba-org/setup-micromamba@v2
      # The long tests, with every pair of PostgreSQL releases, which needs micromamba.
      - run: micromamba --version && ./dev test --full

  merge:
    needs: postgres
    if: always()
    runs-on: ubuntu-latest
    container: debian:12
    strategy:
      fail-fast: false
      matrix:
        work: [scenarios, regress, fuzz]
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: apt-get update && apt-get install -y --no-install-recommends ./walcrash_*.deb
      - run: walcrash merge ${{ matrix.work }}-*.json --json postgres.json --html postgres.html
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report-${{ matrix.work }}
          path: postgres.*
