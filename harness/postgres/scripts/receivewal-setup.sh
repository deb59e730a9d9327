#!/bin/sh
# Leaves the directory as an earlier pg_receivewal would have: with the current segment padded.
# shellcheck source-path=SCRIPTDIR
. "${0%/*}/common.sh"

read -r PGHOST <"$home/primary"
export PGHOST
segment=$(session 'SELECT pg_walfile_name(pg_current_wal_insert_lsn());')
size=$(session "SELECT pg_size_bytes(current_setting('wal_segment_size'));")
head -c "$size" /dev/zero >"$segment.partial"
