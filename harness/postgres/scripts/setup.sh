#!/bin/sh
# Copies the cluster into the current directory. Not recorded.
#
#   setup.sh                  as it is
#   setup.sh old-segments N   with N used segments that the next checkpoint will recycle
#   setup.sh nearly-full      with about 1500 bytes left in the current segment, and no next one
# shellcheck source-path=SCRIPTDIR
. "${0%/*}/common.sh"

cp -a "$home/cluster/." .

case ${1:-} in
  old-segments)
    read -r version <PG_VERSION
    keep=wal_keep_size=1GB
    [ "$version" -ge 13 ] || keep=wal_keep_segments=64
    {
      for n in $(seq "$2"); do
        echo "SELECT add_rows('old$n', 0)"
        echo "SELECT pg_switch_wal()"
      done
      echo CHECKPOINT
    } | single_user -c "$keep"
    ;;
  nearly-full)
    # 24 bytes of each WAL page are its header.
    single_user <<'SQL'
SELECT pg_logical_emit_message(false, 'padding', repeat('x', ((pg_size_bytes(current_setting('wal_segment_size')) - file_offset - 1500) * (1 - 24.0 / current_setting('wal_block_size')::integer))::integer)) FROM pg_walfile_name_offset(pg_current_wal_insert_lsn())
SQL
    rm -f pg_wal/000000010000000100000001
    ;;
esac
rm -f pg_stat/*
