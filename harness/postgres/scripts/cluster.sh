#!/bin/sh
# Makes the cluster that every scenario starts from, in the current directory. It is as small and as
# quiet as PostgreSQL allows, since every write in flight can double the crash states.
# shellcheck source-path=SCRIPTDIR
. "${0%/*}/common.sh"

# Before version 11 a segment's size is fixed.
case $("$bin/initdb" --help) in
  *--wal-segsize*) set -- --wal-segsize=1 ;;
  *) set -- ;;
esac
"$bin/initdb" -D . -U "$PGUSER" -A trust -E SQL_ASCII --no-locale -N "$@" >/dev/null

cat >postgresql.conf <<'CONF'
listen_addresses = ''
max_connections = 16
max_prepared_transactions = 8
max_wal_senders = 4
max_logical_replication_workers = 0
max_files_per_process = 64
shared_buffers = 4MB
wal_buffers = 1MB
min_wal_size = 256MB
dynamic_shared_memory_type = mmap  # leaves nothing outside the cluster when a server is killed
autovacuum = off
bgwriter_lru_maxpages = 0
bgwriter_delay = 10s
wal_writer_delay = 10s
checkpoint_timeout = 1d
log_line_prefix = ''
log_checkpoints = off
log_error_verbosity = terse
log_min_error_statement = panic
CONF

single_user -j <"$home/schema.sql"
# VACUUM sets the catalogs' hint bits now, so that no scenario dirties a page for them.
single_user <<'SQL'
UPDATE pg_database SET datistemplate = false
DROP DATABASE template0
DROP DATABASE template1
VACUUM FREEZE
SELECT add_rows('initial', 0)
SELECT verify('{committed initial}')
SQL

# One nearly empty segment, whose name the scenarios can count from.
"$bin/pg_resetwal" -l 000000010000000100000000 . >/dev/null
cat "$home/settings.conf" >>postgresql.conf
# The WAL goes on near the end of a page, so that even a short record crosses into the next. A long
# one would tear in hundreds of ways.
single_user <<'SQL'
SELECT pg_logical_emit_message(false, 'padding', repeat('x', current_setting('wal_block_size')::integer - 1300 - file_offset)) FROM pg_walfile_name_offset(pg_current_wal_insert_lsn())
SQL
