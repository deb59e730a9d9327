#!/bin/sh
# The tools whose job is durability. A tool's one promise is that it has finished; the mark then
# holds a checksum of all that it has left.
#
#   tool.sh setup|run|check TOOL
# shellcheck source-path=SCRIPTDIR
step=$1 tool=$2
# The names, the targets of links and the bytes under the current directory.
checksum() { { find . -printf '%p %y %l\n' | sort && find . -type f -print0 | sort -z | xargs -0r cksum; } | cksum; }

if [ "$step" = check ]; then
  . "${0%/*}/common.sh"
  if read -r _ _ promised <"${WALCRASH_MARKS:?}"; then
    [ "$(checksum)" = "$promised" ] || { echo "what $tool has left is not all there" && exit 1; }
  elif [ "$tool" = pg_checksums ] && "$bin/pg_controldata" data | grep -q '^Data page checksum version: *[1-9]'; then
    # A server would refuse each page without its checksum.
    "$bin/pg_checksums" --check -D data
  fi
  exit
fi

. "${0%/*}/server.sh"
source=${WALCRASH_PG_SCENARIO:?}/source

# A cluster with the scenario's settings and SQL.
make_cluster() {
  rm -rf "$1" && cp -a "$home/cluster" "$1"
  cat "$WALCRASH_PG_SCENARIO/settings.conf" >>"$1/postgresql.conf"
  start primary "$1" -c fsync=off
  ask primary "\\i '$WALCRASH_PG_SCENARIO/script-001.sql'" >&2
  stop INT "$server"
}

# The source is promoted from a copy of the target, and then each goes its own way.
diverge() {
  make_cluster "$data"
  rm -rf "$source" && cp -a "$data" "$source"
  : >"$source/standby.signal"
  start source "$source" -c fsync=off
  ask source 'SELECT pg_promote();' 'INSERT INTO t VALUES (-1);' 'CHECKPOINT;' >&2
  stop INT "$server"
  start target "$data" -c fsync=off
  ask target 'INSERT INTO t VALUES (-2);' 'CREATE TABLE only_here (x int);'
  stop INT "$server"
}

# The command of PostgreSQL's manual. The promise is the server's, which may now remove the segment.
archive() {
  start primary "$source" -c archive_mode=on \
    -c archive_command="test ! -f '$top/archive/%f' && cp %p '$top/archive/%f'"
  ask primary 'INSERT INTO t VALUES (0);' 'SELECT pg_switch_wal();' >&2
  until [ "$(ask primary 'SELECT archived_count FROM pg_stat_archiver;')" != 0 ]; do sleep 0.02; done
}

case $step-$tool in
  setup-initdb) ;;
  setup-pg_basebackup | setup-pg_dump) make_cluster "$source" ;;
  setup-archive) make_cluster "$source" && mkdir "$top/archive" ;;
  setup-pg_rewind) diverge ;;
  setup-pg_checksums) make_cluster "$data" && { "$bin/pg_checksums" --disable -N -D "$data" || :; } ;;
  run-initdb) with_initdb_options "$bin/initdb" -D "$data" ;;
  run-pg_basebackup)
    start primary "$source"
    "$bin/pg_basebackup" -h "$sockets/primary" --checkpoint=fast -D "$top/backup" ;;
  run-pg_dump)
    start primary "$source"
    "$bin/pg_dump" -h "$sockets/primary" --format=directory -f "$top/dump" ;;
  run-archive) archive ;;
  run-pg_rewind) "$bin/pg_rewind" -D "$data" --source-pgdata="$source" ;;
  run-pg_checksums) "$bin/pg_checksums" --enable -D "$data" ;;
esac >&2
[ "$step" = setup ] || echo "$tool finished: $(cd "$top" && checksum)"
