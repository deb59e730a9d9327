#!/bin/sh
# Runs a scenario's SQL through the driver, which prints the promises; see promise.h.
#
#   workload.sh [standby] [shut-down] [live] [consistency]
# shellcheck source-path=SCRIPTDIR
. "${0%/*}/server.sh"
asked=" $* "
wants() { case $asked in *" $1 "*) ;; *) return 1 ;; esac; }

set --
! wants consistency || set -- -c wal_consistency_checking=all
if wants standby; then
  cp -a "$WALCRASH_PG_SCENARIO/start" primary-copy
  open_spare primary-copy
  start primary primary-copy/data "$@" -c fsync=off -c archive_mode=off -c synchronous_standby_names=standby
  primary=$server
  set --
  [ ! -e "$data/standby.signal" ] || set -- -c primary_conninfo=application_name=standby
  open_spare "$top"
  start standby "$data" "$@" -c hot_standby=on
  open_spare primary-copy
  until [ "$(ask primary "SELECT sync_state FROM pg_stat_replication;")" = sync ]; do
    kill -0 "$server" 2>/dev/null || exit 1
    sleep 0.02
  done
  export WALCRASH_PG_STANDBY="$server"
else
  open_spare "$top"
  start primary "$data" "$@"
fi
# A run with a gate ends with a checkpoint and a look at the live server, in place of the shutdown.
if [ -n "${WALCRASH_PG_GATE-}" ] && ! wants standby; then
  ! wants shut-down || export WALCRASH_PG_LAST_CHECKPOINT=1
  asked=' live '
fi
if wants live; then
  # Marks name it, and only numbers are masked where two runs are compared.
  export WALCRASH_PG_LIVE="$WALCRASH_PG_SCENARIO/live-$$"
  rm -rf "$WALCRASH_PG_LIVE" && mkdir "$WALCRASH_PG_LIVE"
fi

mkdir driver
status=0
as_user "${WALCRASH_PG_DRIVER:?}" --sql-driver || status=$?
case $status in
  0) refuse_outer_tablespaces ;;
  4) exit 0 ;; # the standby has stopped, which is for the checker to find
  *) exit "$status" ;;
esac

if wants standby; then
  stop QUIT "$primary" || :
  "$bin/pg_ctl" promote -s -W -D "$data" >&2
  until [ "$(ask standby 'SELECT pg_is_in_recovery();' 2>/dev/null)" = f ]; do
    kill -0 "$server" 2>/dev/null || exit 0 # likewise
    sleep 0.02
  done
  echo '[server] the standby is promoted'
  ask standby 'CHECKPOINT;'
fi
if wants shut-down; then
  stop INT "$server"
  echo '[server] the server has shut down'
fi
