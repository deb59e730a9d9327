# shellcheck shell=sh
# A server on a private Unix socket, and the steps that workloads are made of. Standard output is
# for marks alone.
# shellcheck source-path=SCRIPTDIR
. "${0%/*}/common.sh"

data=$PWD

# start_server: runs the cluster that is here until the script ends.
start_server() {
  cd "$(mktemp -d "$home/server-XXXXXX")" || exit
  # A socket's path may have 107 bytes, and the scratch folder's can be longer.
  export PGHOST=/proc/$$/cwd
  "$bin/postgres" -D "$data" -k "$PGHOST" -h '' >log 2>&1 &
  server=$!
  note_server "$server"
  trap at_exit EXIT
  trap 'exit 1' TERM
  await_server
}

at_exit() {
  status=$?
  stop_server QUIT || :
  [ "$status" = 0 ] || tail -n 20 log >&2
  exit "$status"
}

# Ends the script if the server has gone.
await_server() {
  until "$bin/pg_isready" -q -t 0; do
    kill -0 "$server" 2>/dev/null || exit 1
    sleep 0.05
  done
}

# stop_server SIGNAL: INT asks for a shutdown checkpoint, and QUIT for none.
stop_server() {
  kill -s "$1" "$server" 2>/dev/null && wait "$server"
}

# session LINE...: runs the lines in a connection of their own, up to the first error.
session() {
  printf '%s\n' "$@" | "$bin/psql" -XAtq -v ON_ERROR_STOP=1
}

# The same, but after an injected fault the workload carries on if the server does, as a client
# would. psql prints each mark, with \echo, as soon as the server has answered.
step() {
  session "$@" && return
  [ -n "${WALCRASH_PG_FAULTS:-}" ] || exit 1
  sleep 0.2 # for the postmaster to notice a crash
  await_server
}

# commit NAME [PADDING]
commit() { step "SELECT add_rows('$1', ${2:-0}) \\gset" "\\echo committed $1"; }
roll_back() { step "BEGIN; SELECT add_rows('$1', 0) \\gset" 'ROLLBACK;' "\\echo aborted $1"; }

prepare() {
  step "BEGIN; SELECT add_rows('$1', 0) \\gset" "PREPARE TRANSACTION '$1';" "\\echo prepared $1"
}
commit_prepared() { step "\\echo committing $1" "COMMIT PREPARED '$1';" "\\echo committed $1"; }
roll_back_prepared() { step "\\echo aborting $1" "ROLLBACK PREPARED '$1';" "\\echo aborted $1"; }

checkpoint() { step 'CHECKPOINT;'; }
switch_segment() { step 'SELECT pg_switch_wal() \gset'; }
