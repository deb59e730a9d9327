#!/bin/sh
# The server that pg_receivewal streams from, in the current directory. It is not under test, and
# runs until it is told to stop, since the checker needs it too.
# shellcheck source-path=SCRIPTDIR
. "${0%/*}/server.sh"

cp -a "$home/cluster/." .
cat >>postgresql.conf <<'CONF'
fsync = off
max_connections = 300
max_wal_senders = 250  # each checker takes one
max_wal_size = 1TB     # no checkpoint may remove the WAL that the checker compares with
CONF
start_server
ln -sfn "$data/pg_wal" "$home/primary-wal"
echo "$PGHOST" >"$home/primary"
echo ready
wait "$server"
