#!/bin/sh
# Puts a scenario's starting cluster into the current directory. Not recorded. The set-up's SQL runs
# once, so that all recordings start from the same rows.
#
#   setup.sh [keep-wal] [standby] [close-template] [spare] [separate-wal]
# shellcheck source-path=SCRIPTDIR
. "${0%/*}/server.sh"
target=$data
start=${WALCRASH_PG_SCENARIO:?}/start
data=$start/data
asked=" $* "

# An error names the user's file, and not our copy of it.
run_script() {
  as_user "$bin/psql" -Xq -v ON_ERROR_STOP=1 -v spare_dir="$spare_dir" -f "$1" >/dev/null 2>said && return
  while IFS= read -r line; do
    case $line in "psql:$1:"*) line=$(cat "$1.name")${line#"psql:$1"} ;; esac
    printf '%s\n' "$line" >&2
  done <said
  exit 3
}

# What may change how the script's statements commit, a line each, for the driver.
list_influences() {
  cat "$data/postgresql.auto.conf"
  ask primary 'SELECT setconfig FROM pg_db_role_setting;'
  ask primary 'SELECT datname FROM pg_database WHERE datallowconn AND datconnlimit <> -2;' |
    while IFS= read -r PGDATABASE; do
      ask primary 'SELECT extname FROM pg_catalog.pg_extension;' \
        "SELECT 'trigger ' || evtevent FROM pg_catalog.pg_event_trigger;" "SELECT 'function synchronous_commit'
        FROM pg_catalog.pg_proc WHERE oid >= 16384 AND prosrc ILIKE '%synchronous_commit%';"
    done
}

make_start() {
  mkdir "$start"
  if [ -n "${WALCRASH_PG_BASE-}" ]; then
    sh "$home/advance.sh"
    cp -a "$WALCRASH_PG_BASE/data" "$data"
    case $asked in *' spare '*) cp -a "$WALCRASH_PG_BASE/spare" "$start" ;; esac
  else
    cp -a "$home/cluster" "$data"
    case $asked in *' spare '*) mkdir -m 700 "$start/spare" ;; esac
  fi
  case $asked in *' separate-wal '*) mv "$data/pg_wal" "$start/wal" && ln -s ../wal "$data/pg_wal" ;; esac
  open_spare "$start"
  cat "$WALCRASH_PG_SCENARIO/settings.conf" >>"$data/postgresql.conf"
  read -r version <"$data/PG_VERSION"
  set -- -c fsync=off -c synchronous_standby_names=
  case $asked in *' keep-wal '*)
    if [ "$version" -ge 13 ]; then set -- "$@" -c wal_keep_size=1GB; else set -- "$@" -c wal_keep_segments=64; fi ;;
  esac
  start primary "$data" "$@"
  case $asked in *' close-template '*)
    ask primary 'ALTER DATABASE template1 ALLOW_CONNECTIONS false;' 'VACUUM FREEZE pg_database;' ;;
  esac
  for file in "$WALCRASH_PG_SCENARIO"/setup-*.sql; do run_script "$file"; done
  refuse_outer_tablespaces
  list_influences >"$WALCRASH_PG_SCENARIO/influences"
  if [ -L "$data/pg_wal" ] && [ "$(readlink "$data/pg_wal")" != ../wal ]; then
    echo 'the set-up has moved pg_wal. Leave it, and give --separate-wal' >&2
    exit 3
  fi
  stop INT "$server"
  rm -f "$data"/pg_stat/*
}

[ -d "$data" ] || make_start
cp -a "$start/." "$top"

case $asked in *' standby '*)
  rm -rf "$target"/pg_replslot/*
  # The standby finds its primary through $PGHOST.
  read -r version <"$data/PG_VERSION"
  if [ "$version" -ge 12 ]; then
    : >"$target/standby.signal"
  else
    printf '%s\n' 'standby_mode = on' "primary_conninfo = 'application_name=standby'" >"$target/recovery.conf"
  fi ;;
esac
