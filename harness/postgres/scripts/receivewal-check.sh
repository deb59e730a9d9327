#!/bin/sh
# The checker for pg_receivewal's directory: what was reported as flushed is there, a segment under
# its final name is whole, and the real pg_receivewal can carry on.
# shellcheck source-path=SCRIPTDIR
. "${0%/*}/common.sh"
read -r PGHOST <"$home/primary"
export PGHOST

complain() {
  echo "$1"
  exit 1
}

while read -r _ segment bytes; do
  file=$segment
  [ -e "$file" ] || file=$segment.partial
  cmp -n "$bytes" "$file" "$home/primary-wal/$segment" ||
    complain "$bytes bytes of $segment were reported as flushed, and are not there"
done <"${WALCRASH_MARKS:?}"

for file in ????????????????????????; do
  [ ! -e "$file" ] || cmp "$file" "$home/primary-wal/$file" || complain "$file is not whole"
done

# Version 10 has no --endpos, so it is stopped by hand once it has finished a segment.
{
  read -r pid _ </proc/self/stat
  echo "$pid"
  exec "$bin/pg_receivewal" -D . --no-loop --verbose 2>&1
} | {
  read -r pid
  while read -r line; do
    case $line in *'finished segment'*) kill -s KILL "$pid" && exit ;; esac
    echo "$line"
  done
  complain 'pg_receivewal cannot resume'
}
