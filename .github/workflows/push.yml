name: push

on:
  push:
  pull_request:

permissions:
  contents: read

concurrency:
  group: push-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: debian:12
      # --init reaps the orphans that some tests make.
      options: --init --cap-add SYS_PTRACE
    env:
      CCACHE_DIR: /ccache
    steps:
      - name: Install git, so that the checkout is a repository
        run: |
          apt-get update && apt-get install -y --no-install-recommends git ca-certificates
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
      - uses: actions/cache/restore@v4
        with:
          path: /ccache
          key: ccache-${{ github.sha }}
          restore-keys: ccache-
      - run: .ci/run
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: /ccache
          key: ccache-${{ github.sha }}
