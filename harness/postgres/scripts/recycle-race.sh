#!/bin/sh
# A second connection commits into a segment as soon as a checkpoint has given it its new name.
# walcrash holds the syncs back that follow the rename.
# shellcheck source-path=SCRIPTDIR
. "${0%/*}/server.sh"

recycled=$data/pg_wal/000000010000000100000002

# A build that keeps writers out of the segment cannot acknowledge inside the window. These marks
# show that it was asked in time.
report_waiting() {
  until sleep 0.25 && [ -e raced ]; do
    event=$(session "SELECT wait_event FROM pg_stat_activity WHERE application_name = 'racer'
      AND wait_event_type IN ('LWLock', 'Lock', 'IPC', 'Timeout');") || return 0
    [ -z "$event" ] || echo "waiting racer on $event"
  done
}

start_server
commit before

(
  trap ': >checkpointed' EXIT
  step 'CHECKPOINT;' '\echo checkpointed'
) &
checkpointer=$!
until [ -e "$recycled" ] || [ -e checkpointed ]; do sleep 0.02; done

report_waiting &
reporter=$!
step "SET application_name = 'racer';" 'SELECT pg_switch_wal() \gset' \
  "SELECT add_rows('racer', 0) \\gset" '\echo committed racer'
: >raced
wait "$reporter"
wait "$checkpointer"
