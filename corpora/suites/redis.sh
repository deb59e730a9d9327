# shellcheck shell=sh
# Sourced by the commands of redis.toml.
set -e

# start [OPTION...]: a server on the current directory until the shell ends. It listens on no port,
# and only on a socket in that directory. Its log goes to standard error, where it makes no marks.
start() {
  redis-server --port 0 --unixsocket socket --unixsocketperm 700 --save '' "$@" >&2 &
  server=$!
  trap 'kill -s KILL "$server" 2>/dev/null && wait "$server" 2>/dev/null || :' EXIT
  until [ "$(ask ping 2>/dev/null)" = PONG ]; do
    kill -0 "$server"
    sleep 0.01
  done
}

ask() { redis-cli -e -s socket "$@"; }

# load: 200 writes on one connection, whose replies are the marks. The log is rewritten while the
# second half is written.
load() {
  {
    seq -f 'rpush list item-%g' 100
    echo bgrewriteaof
    seq -f 'rpush list item-%g' 101 200
  } | ask
  until ask info persistence | grep -q '^aof_rewrite_in_progress:0'; do sleep 0.01; done
}
