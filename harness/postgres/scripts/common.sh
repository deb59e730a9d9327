# shellcheck shell=sh
# What every script starts with. walcrash unpacks them all into one scratch folder, which also holds:
#
#   cluster        what initdb made; see cluster.sh
#   pids           a file for each server that was traced, so that walcrash can free its shared memory
#   scenario-N     one scenario's files, and $WALCRASH_PG_SCENARIO while it runs
#
# $WALCRASH_BUILD is the bin folder under test. A cluster lies in a folder that holds:
#
#   data           the first directory under test, where a checker starts
#   spare          for tablespaces, if the scenario may use $spare_dir
#   wal            if pg_wal is a link to it
set -eu
home=${0%/*}
bin=${WALCRASH_BUILD:?}

# Nothing in the caller's environment may lead a client to another server, or change a session.
# shellcheck disable=SC2086 # a list of names
unset PGHOST $WALCRASH_PG_UNSET
export LC_ALL=C PGPORT=5432 PGUSER=postgres PGDATABASE=postgres

# A PANIC would dump core into the directory under test.
# shellcheck disable=SC3045 # every sh on Linux has it
ulimit -c 0

# Options of every server. They outrank what a script may set with ALTER SYSTEM.
# shellcheck disable=SC2034 # the scripts that source this use it
pinned='-c listen_addresses= -c port=5432 -c logging_collector=off -c log_destination=stderr'

# Options of walcrash's own connections, against what a script may have set for its role.
export WALCRASH_PG_SESSION='-c role=none -c statement_timeout=0 -c default_transaction_isolation=read\ committed'
if [ -e "$home/cluster/PG_VERSION" ] && read -r version <"$home/cluster/PG_VERSION" && [ "$version" -ge 17 ]; then
  WALCRASH_PG_SESSION="$WALCRASH_PG_SESSION -c event_triggers=off"
fi

# Options of every session that reads a digest, so that equal rows print alike.
# shellcheck disable=SC2034
reading="-c search_path=public -c DateStyle=ISO -c IntervalStyle=postgres -c TimeZone=GMT
  -c extra_float_digits=3 -c bytea_output=hex -c lc_monetary=C -c lc_messages=C
  -c quote_all_identifiers=off -c standard_conforming_strings=on -c array_nulls=on
  -c statement_timeout=0 -c default_transaction_read_only=off -c max_parallel_workers_per_gather=0
  -c client_min_messages=warning -c synchronous_commit=on"

# Sets $scope, the options that say what a digest holds: all since initdb, or of a regression test
# just the rows and the files that it has changed.
read_scope() {
  read -r first_xid <"${WALCRASH_PG_TEST:-$home}/first-xid"
  changed=
  [ -z "${WALCRASH_PG_TEST-}" ] || read -r changed <"$WALCRASH_PG_TEST/changed"
  # shellcheck disable=SC2034
  scope="-c walcrash.first_xid=$first_xid -c walcrash.changed=$changed"
}

# The WAL holds a tablespace's path, and recovery goes there. This one means the `spare` of whichever
# cluster or crash state a server runs in. After `open_spare FOLDER`, those that start inherit it.
# shellcheck disable=SC2034
spare_dir=/proc/self/fd/9
open_spare() { [ ! -d "$1/spare" ] || exec 9<"$1/spare"; }

# with_initdb_options COMMAND...: ours, and then the user's, which outrank them.
with_initdb_options() {
  # Before version 11 a segment's size is fixed.
  case $("$bin/initdb" --help) in *--wal-segsize*) set -- "$@" --wal-segsize=1 ;; esac
  set -- "$@" -U "$PGUSER" -A trust -E UTF8 --locale=C
  while IFS= read -r option; do [ -z "$option" ] || set -- "$@" "$option"; done <"$home/initdb-options"
  "$@"
}

# session LINE...: runs the lines in a connection of their own, up to the first error.
session() { printf '%s\n' "$@" | PGOPTIONS=$WALCRASH_PG_SESSION "$bin/psql" -XAtq -v ON_ERROR_STOP=1; }

# note_server PID: for a server that walcrash may have to kill.
note_server() { : >"$home/pids/$1"; }
