#!/bin/sh
# Runs the regression tests that come before $WALCRASH_PG_STEP, and have not run yet, in the cluster
# of $WALCRASH_PG_BASE. Not recorded. Step 0 makes the database.
# shellcheck source-path=SCRIPTDIR
. "${0%/*}/server.sh"
base=${WALCRASH_PG_BASE:?}
data=$base/data

if [ ! -d "$data" ]; then
  cp -a "$home/cluster" "$data"
  cat "$WALCRASH_PG_SCENARIO/settings.conf" >>"$data/postgresql.conf"
  mkdir -m 700 "$base/spare" "$base/results"
  echo 0 >"$base/next"
fi
read -r next <"$base/next"
open_spare "$base"
start primary "$data" -c fsync=off -c synchronous_standby_names=
while [ "$next" -lt "${WALCRASH_PG_STEP:?}" ]; do
  file=$(printf '%s/step-%03d.sql' "$base" "$next")
  next=$((next + 1))
  echo "$next" >"$base/next"
  as_user "$bin/psql" -Xq -v spare_dir="$spare_dir" -f "$file" >/dev/null 2>said || {
    echo 'an earlier test, or making the database, has failed:' && tail -n 5 said && exit 1
  } >&2
done
ask primary 'SELECT txid_current() % 4294967296;' >"${WALCRASH_PG_TEST:?}/first-xid"
stop INT "$server"
