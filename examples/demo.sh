#!/bin/sh
# walcrash at work on PostgreSQL, on other real programs and on its built-in log. It needs walcrash,
# sqlite3 and PostgreSQL, and fails if a verdict is not as expected.
set -eu
examples=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM
chmod 755 "$scratch"
cd "$scratch"
export XDG_CACHE_HOME="$scratch/cache"

title() { printf '\n==== %s\n' "$1"; }

# expect VERDICT LINES WHAT ARG...: runs `walcrash ARG...`, and shows so many lines.
expect() {
  expected=$1 lines=$2
  printf '\n-- %s\n' "$3"
  shift 3
  status=0
  walcrash "$@" >report || status=$?
  # The commands are left out, since their trace goes when the demo ends.
  grep -v '^  \(replay\|confirm\) ' report | head -n "$lines"
  case $expected:$status in
    proved:0 | covered:0 | violation:1) ;;
    *)
      echo "demo: expected $expected, but walcrash exited with $status" >&2
      exit 1
      ;;
  esac
}

fresh() { rm -rf d && mkdir d; }

replace() {
  fresh && echo old >d/f
  verdict=$1 lines=$2 script=$3
  shift 3
  expect "$verdict" "$lines" "$script${1:+   (with $*)}" run --dir d --observe 'cat f' "$@" -- \
    sh -c "cd d; $script"
}

transaction() {
  fresh && sqlite3 d/db 'CREATE TABLE t (x)'
  expect "$1" "$2" "synchronous=$3" run --dir d --sector 512 \
    --observe 'sqlite3 db "SELECT * FROM t"' -- \
    sh -c "sqlite3 d/db 'PRAGMA synchronous=$3; INSERT INTO t VALUES (1)' && echo committed"
}

recycle() {
  fresh && seq 64 >numbers
  while read -r number; do echo "segment $number" >"d/old$number"; done <numbers
  expect "$1" "$2" "$3" run --dir d --check "'$examples/recycled.sh'" --each numbers -- \
    "$examples/recycle.sh" d "${4-}"
}

title 'A real PostgreSQL, crashed all through this SQL'
echo 'CREATE TABLE accounts (id int PRIMARY KEY, balance int);' >setup.sql
tee work.sql <<'END'
INSERT INTO accounts VALUES (1, 100), (2, 0);
UPDATE accounts SET balance = 50;
END
expect covered 40 'as it comes' postgres --setup setup.sql --sql work.sql
expect violation 40 'with fsync=off' postgres --setup setup.sql --sql work.sql --set fsync=off

title 'Replacing a file with sh, mv and sync'
replace violation 1 'echo new > t; mv t f'
replace violation 40 'echo new > t; mv t f; sync .'
replace violation 1 'echo new > t; sync t; mv t f'
replace proved 1 'echo new > t; sync t; mv t f' --allow-rollback
replace proved 1 'echo new > t; sync t; mv t f; sync .'

title 'One SQLite transaction, with journal_mode=DELETE'
transaction violation 1 OFF
transaction violation 40 FULL
transaction proved 1 EXTRA

title 'Recycling 64 log segments in one batch'
recycle proved 1 'with one fsync of the directory'
recycle violation 40 'without it' forget

title 'A strategy for the built-in log; walcrash verify --matrix has them all'
expect proved 1 'batched recycling' verify --set recycle=batched --set concurrent=off

printf '\nEvery verdict was as expected.\n'
