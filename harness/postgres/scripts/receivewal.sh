#!/bin/sh
# pg_receivewal --synchronous streams what the primary writes for each line of the scenario's SQL.
# Its promises are the positions that it reports to the primary as flushed.
# shellcheck source-path=SCRIPTDIR
. "${0%/*}/common.sh"

read -r PGHOST <"$home/primary"
export PGHOST

# Waits until the receiver has reported all WAL as flushed, and prints how far that is.
await_flush() {
  until
    flushed=$(session "SELECT file_name || ' ' || file_offset
      FROM pg_stat_replication, pg_walfile_name_offset(flush_lsn)
      WHERE application_name = 'receiver$$' AND flush_lsn >= pg_current_wal_flush_lsn();")
    [ -n "$flushed" ]
  do
    kill -0 "$receiver" 2>/dev/null || exit 1
    sleep 0.02
  done
  echo "flushed $flushed"
}

# The checker resumes up to the end of a segment, so the primary has to get that far.
finish() {
  status=$?
  # One that has only just started may still ignore SIGINT.
  [ "$status" = 0 ] || kill -s KILL "$receiver" 2>/dev/null || :
  if kill -s INT "$receiver" 2>/dev/null; then wait "$receiver" || status=1; fi
  for _ in 1 2; do
    session 'SELECT pg_switch_wal();' 'SELECT txid_current();' >/dev/null
  done
  exit "$status"
}

PGAPPNAME=receiver$$ "$bin/pg_receivewal" -D . --synchronous --no-loop >&2 &
receiver=$!
trap finish EXIT

while IFS= read -r line; do
  case $line in '' | --*) continue ;; esac
  session "$line" >/dev/null
  await_flush
done <"${WALCRASH_PG_SCENARIO:?}/script-001.sql"
