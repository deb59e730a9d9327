#!/bin/sh
# Makes the cluster that every scenario starts from, in the current directory. It is as small and as
# quiet as PostgreSQL allows, since every write in flight can double the crash states.
# shellcheck source-path=SCRIPTDIR
. "${0%/*}/common.sh"

with_initdb_options "$bin/initdb" -D . -N >/dev/null
"$bin/postgres" --version >"$home/version"

cat >postgresql.conf <<'CONF'
listen_addresses = ''
max_connections = 16
max_prepared_transactions = 8
max_wal_senders = 4
max_logical_replication_workers = 0
max_files_per_process = 256
shared_buffers = 64MB  # a check scans each table several times, and caches those below a quarter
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
read -r version <PG_VERSION
[ "$version" -lt 11 ] || echo 'jit = off' >>postgresql.conf
[ "$version" -lt 14 ] || echo 'min_dynamic_shared_memory = 4MB' >>postgresql.conf # saves filling files
[ "$version" -lt 18 ] || echo 'io_method = sync' >>postgresql.conf

# VACUUM sets the catalogs' hint bits now, so that no scenario dirties a page for them.
"$bin/postgres" --single -D . -c fsync=off -c exit_on_error=on postgres >/dev/null <<'SQL'
VACUUM FREEZE
COPY (SELECT txid_current()) TO PROGRAM 'cat >../first-xid'
SQL

# One nearly empty segment, whose name the scenarios can count from.
"$bin/pg_resetwal" -l 000000010000000100000000 . >/dev/null

# What the checker runs in each of its passes.
cd "$home" || exit
cat digest.sql plan.sql >look.sql
cat look.sql verify.sql >look-and-verify.sql
# The checkpoint comes before any scan. Hint bits would make it write pages that redo left clean.
printf 'CHECKPOINT;\n\n' | cat plan.sql - digest.sql verify.sql go-on.sql >look-and-go-on.sql
cat went-on.sql digest.sql >look-again.sql
