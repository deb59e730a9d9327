#!/bin/sh
# The server that pg_receivewal streams from, in the current directory. It is not under test, and
# runs until it is told to stop, since the checker needs it too.
# shellcheck source-path=SCRIPTDIR
. "${0%/*}/server.sh"

(cd "$top" && sh "$home/setup.sh")
# Each checker takes a WAL sender, and no checkpoint may remove the WAL that it compares with.
start primary "$data" -c fsync=off -c max_connections=300 -c max_wal_senders=250 -c max_wal_size=1TB
ln -sfn "$data/pg_wal" "$home/primary-wal"
echo "$sockets/primary" >"$home/primary"
echo ready
wait "$server"
