#!/bin/sh
# The checker's part that runs PostgreSQL: real recovery of the crash state that is here, and the SQL
# of oracle/ in each database. It prints the name of a folder, whose `log` walcrash then judges.
#
#   check.sh look     only reads, with syncs on, since this recovery will be crashed in turn
#   check.sh read     only reads
#   check.sh verify   also commits what is prepared, and verifies tables and indexes
#   check.sh go-on    also writes, crashes, recovers and reads again
# shellcheck source-path=SCRIPTDIR
. "${0%/*}/common.sh"
depth=$1
open_spare ..
work=$(mktemp -d "$home/check-XXXXXX")
export work
echo "$work"
exec >/dev/null 2>>"$work/log"
read_scope
# Page faults would take a fifth of a check's time. So a server keeps the memory that it frees, and
# one that scans each table only once has few buffers.
export GLIBC_TUNABLES=glibc.malloc.mmap_threshold=16777216:glibc.malloc.trim_threshold=268435456
few_buffers='-c shared_buffers=2MB'

options="$pinned -c log_line_prefix= -c log_min_messages=warning -c log_error_verbosity=default
  -c log_min_error_statement=panic -c log_statement=none -c log_min_duration_statement=-1
  -c log_duration=off -c log_checkpoints=off -c synchronous_standby_names="
memory=
[ "$depth" = look ] || options="$options -c fsync=off" memory=${WALCRASH_PG_MEMORY-}

# No process outlives a power failure, but here another may have the server's number by now.
if [ -e postmaster.pid ] && read -r pid <postmaster.pid; then
  case $pid in [1-9]*) echo 2147483646 >postmaster.pid ;; esac
fi

# `postgres --single` refuses a standby, so a whole server promotes it first.
if [ -e standby.signal ] || [ -e recovery.conf ]; then
  # shellcheck disable=SC2086 # a list of options
  sh "$home/promote.sh" $options
fi

# single STAGE NUMBER DATABASE: runs standard input. go-on.sql ends in SIGKILL.
single() {
  # shellcheck disable=SC2086 # lists of options
  sh -c ': >"$0/$$" && exec "$@" 2>&3' "$home/pids" "$bin/postgres" --single -j -D . $options $reading \
    -c exit_on_error=on -c walcrash.work="$work" -c walcrash.memory="$memory" $scope \
    -c walcrash.stage="$1" -c walcrash.number="$2" -- "$3" || [ $? = 137 ] || {
    echo "DETAIL:  This is database $3." >&3
    return 1
  }
} 3>&2 2>/dev/null

# pass STAGE FILE: in each database. The first run lists the others.
pass() {
  number=0
  run "$1" "$2" postgres
  others=
  [ ! -s "$work/databases" ] || others=$(cat "$work/databases")
  while IFS= read -r database; do
    [ -z "$database" ] || run "$1" "$2" "$database"
  done <<END
$others
END
}

run() {
  number=$((number + 1))
  if [ "$1" = finished ]; then
    cat "$work/commit-$number" "$home/$2" >"$work/input"
    single "$1" 0 "$3" <"$work/input"
  else
    single "$1" "$number" "$3" <"$home/$2"
  fi
}

[ "$depth" != read ] || options="$options $few_buffers"
case $depth in look | read)
  pass found look.sql
  exit ;;
esac
pass found "look-and-$depth.sql"
[ ! -e "$work/commit-1" ] || pass finished "look-and-$depth.sql"
options="$options $few_buffers"
[ "$depth" != go-on ] || pass again look-again.sql
