#!/bin/sh
# For recycle-race.sql. Descriptor 3 takes marks.
#
#   race.sh start SEGMENT  starts a checkpoint, and returns once it has given a segment that name
#   race.sh finish         waits for the checkpoint
# shellcheck source-path=SCRIPTDIR
. "${0%/*}/common.sh"
cd "${WALCRASH_PG_SOCKETS:?}" || exit
export PGHOST="$WALCRASH_PG_SOCKETS/primary"

# A build that keeps writers out of the segment cannot acknowledge inside the window. These marks
# show that it was asked in time.
report_waiting() {
  until sleep 0.25 && [ -e checkpointed ]; do
    event=$("$bin/psql" -XAtc "SELECT wait_event FROM pg_stat_activity
      WHERE query LIKE '%racer%' AND wait_event_type IN ('LWLock', 'Lock', 'IPC', 'Timeout')") || return 0
    [ -z "$event" ] || echo "[note] the racer waits for $event" >&3
  done
}

if [ "$1" = start ]; then
  (
    trap ': >checkpointed' EXIT
    "$bin/psql" -Xqc CHECKPOINT
  ) &
  until [ -e "$PGDATA/pg_wal/$2" ] || [ -e checkpointed ]; do sleep 0.02; done
  (
    trap ': >reported' EXIT
    report_waiting
  ) &
else
  until [ -e reported ]; do sleep 0.02; done
fi
