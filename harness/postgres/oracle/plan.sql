-- Leaves for check.sh the names of the other databases, and the statements that commit this one's
-- prepared transactions. Only a statement of its own can do that.
DO $plan$
DECLARE
  to_file text := $$COPY (%s) TO %L (FORMAT csv, QUOTE E'\x01', DELIMITER E'\x02')$$;
  work text := current_setting('walcrash.work');
  slot name;
BEGIN
  -- An interrupted DROP DATABASE leaves a limit of -2.
  EXECUTE format(to_file, $$SELECT datname FROM pg_database
    WHERE datallowconn AND datconnlimit <> -2 AND datname <> 'postgres' ORDER BY datname$$,
    work || '/databases');
  IF EXISTS (SELECT FROM pg_prepared_xact()) THEN
    EXECUTE format(to_file, $$SELECT unnest(ARRAY[format('COMMIT PREPARED %L;', gid), NULL])
      FROM pg_prepared_xacts WHERE database = current_database() ORDER BY gid$$,
      work || '/commit-' || current_setting('walcrash.number'));
  END IF;
  -- No checkpoint has run since that of the recovery.
  FOR slot IN SELECT slot_name FROM pg_replication_slots WHERE restart_lsn IS NOT NULL
    AND substr(pg_walfile_name(restart_lsn), 9) < (
      SELECT min(substr(name, 9)) FROM pg_ls_dir('pg_wal') name WHERE name ~ '^[0-9A-F]{24}$')
    AND (SELECT file_offset FROM pg_walfile_name_offset(restart_lsn)) > 0
  LOOP
    RAISE 'the WAL that slot % needs is gone', slot;
  END LOOP;
END $plan$;

