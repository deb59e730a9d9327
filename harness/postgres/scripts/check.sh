#!/bin/sh
# The checker: real recovery of the crash state that is here, then schema.sql's verify() on the marks.
# It runs hundreds of times, so it is a single process.
# shellcheck source-path=SCRIPTDIR
. "${0%/*}/common.sh"

marks='committed initial,'
prepared=
while read -r word name _; do
  [ -z "$name" ] || marks="$marks$word $name,"
  [ "$word" != prepared ] || prepared="$prepared $name"
done <"${WALCRASH_MARKS:?}"

script=
say() {
  script="$script$1
"
}
say "SELECT verify('{${marks%,}}')"

if [ "${WALCRASH_PG_CRASHES:-1}" = 1 ]; then
  # The server must also be able to go on: to finish what is prepared, and to commit anew.
  for name in $prepared; do
    case $marks in *"committing $name,"* | *"aborting $name,"*) continue ;; esac
    say "COMMIT PREPARED '$name'"
    marks="${marks}committed $name,"
  done
  say "SELECT add_rows('afterwards', 0)"
  say "SELECT verify('{${marks}committed afterwards}')"
  set -- -c fsync=off
else
  # This recovery will be crashed in turn, so it keeps its syncs and leaves the promises as they are.
  set --
fi

note_server $$
exec "$bin/postgres" --single -D . -c exit_on_error=on "$@" postgres >/dev/null <<SQL
$script
SQL
