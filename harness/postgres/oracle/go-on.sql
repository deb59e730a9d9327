-- A recovered server must be able to go on. Each table takes a write, which is rolled back, and each
-- sequence gives a value.
DO $write$
DECLARE
  changed bigint;
  r record;
BEGIN
  IF EXISTS (SELECT FROM pg_prepared_xacts WHERE database = current_database()) THEN RETURN; END IF;
  SET LOCAL session_replication_role = replica;
  FOR r IN
    SELECT oid::regclass AS name, relkind, (
      SELECT string_agg(quote_ident(attname), ',') FROM pg_attribute a
      WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
        AND coalesce(to_json(a) ->> 'attgenerated', '') = '') AS fields
    FROM pg_class c WHERE oid >= 16384 AND relkind IN ('r', 'S') AND relpersistence <> 't'
  LOOP
    BEGIN
      SET LOCAL exit_on_error = off;
      IF r.relkind = 'S' THEN
        PERFORM nextval(r.name);
      ELSE
        EXECUTE format('WITH old AS (DELETE FROM ONLY %1$s
                          WHERE ctid = (SELECT ctid FROM ONLY %1$s LIMIT 1) RETURNING *)
                        INSERT INTO %1$s (%2$s) OVERRIDING SYSTEM VALUE SELECT %2$s FROM old',
                       r.name, r.fields);
        GET DIAGNOSTICS changed = ROW_COUNT;
        IF changed = 0 THEN EXECUTE format('INSERT INTO %s DEFAULT VALUES', r.name); END IF;
      END IF;
      RAISE SQLSTATE 'WCUND';
    EXCEPTION WHEN OTHERS OR assert_failure THEN
      -- A constraint may well refuse the row. These classes are of files and of corruption.
      IF left(SQLSTATE, 2) IN ('53', '58', 'XX') THEN
        RAISE 'database %: % takes no write: %', current_database(), r.name, SQLERRM;
      END IF;
    END;
  END LOOP;
END $write$;

-- In the last database: the WAL runs through every segment that waits to be used again, one more
-- transaction commits, and the server crashes.
DO $fill$
BEGIN
  IF EXISTS (SELECT FROM pg_prepared_xact()) OR current_database() <> coalesce((
    SELECT datname FROM pg_database WHERE datallowconn AND datconnlimit <> -2 AND datname <> 'postgres'
    ORDER BY datname DESC LIMIT 1), 'postgres')
  THEN RETURN; END IF;
  PERFORM pg_logical_emit_message(false, 'walcrash', '');
  PERFORM pg_switch_wal(), pg_logical_emit_message(false, 'walcrash', '')
  FROM unnest(ARRAY(SELECT name FROM pg_ls_dir('pg_wal') name
                    WHERE name ~ '^[0-9A-F]{24}$'
                      AND name > pg_walfile_name(pg_current_wal_insert_lsn())));
  CREATE ROLE walcrash_went_on;
  PERFORM set_config('walcrash.crash', 'now', false);
END $fill$;

DO $crash$
BEGIN
  IF current_setting('walcrash.crash', true) = 'now' THEN
    COPY (SELECT) TO PROGRAM 'kill -s KILL $PPID';
  END IF;
END $crash$;

