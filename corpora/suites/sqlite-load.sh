#!/bin/sh
# sqlite-load.sh SYNCHRONOUS STATEMENT: 200 commits on one connection, each followed by a mark, and
# the statement after half of them. The last 50 replace earlier rows.
{
  echo "PRAGMA synchronous = $1;"
  for i in $(seq 200); do
    echo "REPLACE INTO t VALUES ($i % 150, printf('%0100d', $i));"
    echo ".print committed $i"
    [ "$i" != 100 ] || echo "$2;"
  done
} | sqlite3 -bail db
