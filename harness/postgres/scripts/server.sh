# shellcheck shell=sh
# Servers on private Unix sockets. Standard output is for marks alone.
# shellcheck source-path=SCRIPTDIR
. "${0%/*}/common.sh"

servers=
trap at_exit EXIT
trap 'exit 1' TERM

# A socket's path may have 107 bytes, and the scratch folder's can be longer. So this script moves
# into a new folder, and others reach that through $sockets.
top=$PWD
data=$top/data
cd "$(mktemp -d "${work:-${WALCRASH_PG_SCENARIO:-$home}}/server-XXXXXX")" || exit
sockets=/proc/$$/cwd

# launch NAME DIR [OPTION...]: starts the cluster in DIR, with its socket in $sockets/NAME. Sets
# $server.
launch() {
  name=$1 cluster=$2
  shift 2
  mkdir "$name"
  # shellcheck disable=SC2086 # a list of options
  PGHOST=$sockets/primary "$bin/postgres" -D "$cluster" -k "$sockets/$name" $pinned "$@" >>log 2>&1 &
  server=$!
  servers="$servers $server"
  note_server "$server"
}

# start NAME DIR [OPTION...]: the same, and waits until it takes connections.
start() {
  launch "$@"
  until "$bin/pg_isready" -q -t 0 -h "$sockets/$1"; do
    kill -0 "$server" 2>/dev/null || exit 1
    sleep 0.02
  done
}

# stop SIGNAL PID: INT asks for a shutdown checkpoint, and QUIT for none.
stop() { kill -s "$1" "$2" 2>/dev/null && wait "$2"; }

at_exit() {
  status=$?
  for server in $servers; do stop QUIT "$server" || :; done
  # 3 is psql's status for an error in a script, which says all.
  case $status in 0 | 3) ;; *) tail -n 20 log >&2 ;; esac
  exit "$status"
}

# ask NAME LINE...: a session with that server.
ask() (
  export PGHOST="$sockets/$1"
  shift
  session "$@"
)

# as_user COMMAND...: runs a script of the user's, in their directory if we may enter it.
as_user() (
  cd "$WALCRASH_PG_CWD" 2>/dev/null || :
  PATH=$bin:$PATH PGDATA=$data PGHOST=$sockets/primary WALCRASH_PG_SOCKETS=$sockets \
    WALCRASH_PG_SPARE=$spare_dir exec "$@"
)

# A crash state would have the link, and not the files behind it.
refuse_outer_tablespaces() {
  for link in "$data"/pg_tblspc/*; do
    [ -L "$link" ] || continue
    case $(readlink "$link") in */..*) ;; "$spare_dir" | "$spare_dir"/*) continue ;; esac
    echo "a tablespace elsewhere cannot be crashed. Put it on the spare filesystem:" \
      "CREATE TABLESPACE name LOCATION :'spare_dir';" >&2
    exit 3
  done
}
