#!/bin/sh
# Starts the standby that is here, with no primary, promotes it and shuts it down. The arguments are
# options for the server.
# shellcheck source-path=SCRIPTDIR
. "${0%/*}/server.sh"
data=$top

[ ! -e "$data/recovery.conf" ] || echo 'standby_mode = on' >"$data/recovery.conf"
: >log
launch standby "$data" "$@" -c hot_standby=off -c wal_retrieve_retry_interval=10ms -c lc_messages=C \
  -c restart_after_crash=off

# await TEXT: a line of the log.
await() {
  until grep -q "$1" log; do
    kill -0 "$server" 2>/dev/null || exit 1
    sleep 0.01
  done
}

# It replays all the WAL that it has before it looks at the request.
await 'entering standby mode'
: >"$data/promote"
kill -s USR1 "$server"
await 'ready to accept connections'
stop INT "$server"
