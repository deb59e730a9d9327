#!/bin/sh
# A transaction begins before one checkpoint, is prepared after it, and gets its file at the next.
# Recovery deletes the file of a younger transaction unread, but must read this one.
# shellcheck source-path=SCRIPTDIR
. "${0%/*}/server.sh"

start_server
step "BEGIN; SELECT add_rows('straddler', 0) \\gset" 'CHECKPOINT;' \
  "PREPARE TRANSACTION 'straddler';" '\echo prepared straddler'
checkpoint
commit_prepared straddler
