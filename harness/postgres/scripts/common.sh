# shellcheck shell=sh
# What every script starts with. walcrash unpacks them all into one scratch folder, which also holds:
#
#   settings.conf  the user's --set
#   cluster        the cluster that each scenario starts from; cluster.sh makes it
#   pids           the servers that were traced, so that walcrash can free its shared memory
#
# $WALCRASH_BUILD is the bin folder under test. The current directory is the one under test.
set -eu
home=${0%/*}
bin=${WALCRASH_BUILD:?}

# Nothing in the caller's environment may lead a client to another server, or change a session.
unset PGHOSTADDR PGSERVICE PGOPTIONS PGAPPNAME PGCLIENTENCODING PGDATESTYLE PGTZ PGCONNECT_TIMEOUT \
  PGTARGETSESSIONATTRS PGREQUIREPEER PGREQUIREAUTH PGCHANNELBINDING PGGSSENCMODE PGSSLMODE
export LC_ALL=C PGPORT=5432 PGUSER=walcrash PGDATABASE=postgres

# A PANIC would dump core into the directory under test.
# shellcheck disable=SC3045 # every sh on Linux has it
ulimit -c 0

# note_server PID: for a server that walcrash may have to kill.
note_server() { echo "$1" >>"$home/pids"; }

# single_user [OPTION...]: runs standard input, a statement a line, on the cluster that is here.
single_user() {
  "$bin/postgres" --single -D . -c fsync=off -c exit_on_error=on "$@" postgres >/dev/null
}
