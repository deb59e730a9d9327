#!/bin/sh
# live.sh FILE: writes the digest of the running server, for the driver.
# shellcheck source-path=SCRIPTDIR
. "${0%/*}/common.sh"
read_scope
export PGHOST="${WALCRASH_PG_SOCKETS:?}/primary" PGOPTIONS="$reading $WALCRASH_PG_SESSION -c lock_timeout=10s
  -c walcrash.stage=found $scope"

sql() { "$bin/psql" -XAtq -v ON_ERROR_STOP=1 -v VERBOSITY=terse "$@"; }

trap '[ ! -e "$1.part" ] || grep -v walcrash-digest "$1.part"' EXIT
exec 2>"$1.part"
others=$(sql -f "$home/digest.sql" -c "SELECT datname FROM pg_database
  WHERE datallowconn AND datconnlimit <> -2 AND datname <> 'postgres'")
[ -z "$others" ] || printf '%s\n' "$others" | while IFS= read -r PGDATABASE; do
  sql -f "$home/digest.sql"
done
mv "$1.part" "$1"
