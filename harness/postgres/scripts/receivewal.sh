#!/bin/sh
# pg_receivewal --synchronous finishes one segment, and pads and starts the next. Its promises are
# the positions that it reports to the primary as flushed.
# shellcheck source-path=SCRIPTDIR
. "${0%/*}/server.sh"

read -r PGHOST <"$home/primary"
export PGHOST

write_wal() {
  session 'SET synchronous_commit = local;' "SELECT add_rows(txid_current()::text, $1) \\gset"
}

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
  if kill -s INT "$receiver" 2>/dev/null; then wait "$receiver" || status=1; fi
  for _ in 1 2; do
    session 'SELECT pg_switch_wal() \gset'
    write_wal 1
  done
  exit "$status"
}

PGAPPNAME=receiver$$ "$bin/pg_receivewal" -D . --synchronous --no-loop >&2 &
receiver=$!
trap finish EXIT

write_wal 100
await_flush
session 'SELECT pg_switch_wal() \gset'
write_wal 4500
await_flush
