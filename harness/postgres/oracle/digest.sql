-- Prints the digest of this database, an object a line; see digest.h. In the database postgres it
-- also prints what belongs to the whole cluster. It writes nothing, so it suits a live server too.
--
-- `postgres --single -j` ends a statement at a semicolon and an empty line, so in these files an
-- empty line follows each statement, and none stands inside one.
DO $digest$
DECLARE
  stage text := current_setting('walcrash.stage');
  of_cluster boolean := stage = 'found' AND current_database() = 'postgres';
  here text := format('database %I: ', current_database());
  summary text := $$count(*) || CASE count(*) WHEN 1 THEN ' row' ELSE ' rows' END
    || coalesce(', hash ' || to_hex(sum(%s) & 4294967295), '')$$;
  -- Reading one of these would wait for ever.
  locked oid[] := ARRAY(SELECT relation FROM pg_locks, pg_database d
    WHERE pid IS NULL AND mode = 'AccessExclusiveLock' AND database = d.oid
      AND datname = current_database());
  hidden jsonb;  -- a set of OIDs, since an array would be searched from its start for each row
  -- Statistics, file numbers, and what is updated in place.
  unsteady name[] := '{relpages, reltuples, relallvisible, relallfrozen, relfrozenxid, relminmxid,
    relhasindex, relhaspkey, relhasrules, relhassubclass, relhastriggers, relfilenode,
    reltoastrelid, indcheckxmin, datfrozenxid, datminmxid, dathasloginevt, stxndistinct,
    stxdependencies}';
  plain regtype[] := '{bool, int2, int4, int8, text, varchar, bpchar, bytea, uuid, date, timestamp,
    timestamptz}';
  -- Of the largest catalogs, an index finds the rows of users' objects.
  large json := '{"pg_proc": "oid", "pg_type": "oid", "pg_operator": "oid", "pg_collation": "oid",
    "pg_rewrite": "oid", "pg_amop": "oid", "pg_amproc": "oid", "pg_attribute": "attrelid",
    "pg_description": "objoid"}';
  -- Of a regression test: the files that it changes, and their tables with their TOAST tables.
  changed oid[] := nullif(current_setting('walcrash.changed'), '');
  tables oid[] := ARRAY(WITH owners AS (
      SELECT coalesce(indrelid, f.oid) FROM pg_class f LEFT JOIN pg_index ON indexrelid = f.oid
      WHERE relfilenode = ANY (changed))
    SELECT unnest(ARRAY[oid, reltoastrelid]) FROM pg_class
    WHERE oid >= 16384 AND (changed IS NULL OR oid IN (TABLE owners) OR reltoastrelid IN (TABLE owners)));
  -- The folder of what other crash states have shown; see below.
  memory text := nullif(current_setting('walcrash.memory', true), '');
  work text := current_setting('walcrash.work', true);
  schema_file text := format('%s/schema-%s', work, current_setting('walcrash.number', true));
  schema text;
  paths text[];
  key text;
  lines text[] := '{}';
  more text[];
  object text := 'its catalogs';
  value text;
  r record;
BEGIN
  SET LOCAL exit_on_error = off;
  IF of_cluster THEN
    lines := ARRAY(
      SELECT ARRAY['shared', format('prepared transaction %L', gid),
                   format('%s of %s in %s', transaction, owner, database)]
        FROM pg_prepared_xacts
      UNION ALL SELECT ARRAY['local', format('slot %I', slot_name),
                             concat_ws(' ', slot_type, plugin, database)]
        FROM pg_replication_slots WHERE NOT temporary
      UNION ALL SELECT ARRAY['local', 'postgresql.auto.conf',
                             'hash ' || hashtext(pg_read_file('postgresql.auto.conf'))]);
  END IF;
  -- The schema: each catalog's rows that are newer than initdb, by the object that they describe.
  -- It takes half of the time, and the second recovery has none of it to replay.
  IF stage <> 'again' THEN
    -- Temporary objects may be orphaned, and each rewrite of a table renews its TOAST table.
    hidden := (WITH RECURSIVE orphans (id) AS (
        SELECT oid FROM pg_namespace WHERE nspname LIKE 'pg\_%temp\_%'
        UNION SELECT reltoastrelid FROM pg_class WHERE oid >= 16384 AND reltoastrelid <> 0
        UNION SELECT objid FROM pg_depend, orphans WHERE refobjid = id)
      SELECT coalesce(jsonb_object_agg(id, 0), '{}') FROM orphans);
    FOR r IN
      SELECT relname, relisshared, a.* FROM pg_class c, LATERAL (
        SELECT string_agg(quote_ident(attname), ',' ORDER BY attnum) AS fields,
               string_agg(quote_ident(attname), ',') FILTER (WHERE atttypid = 'oid'::regtype) AS ids,
               coalesce(min(attname::text) FILTER (WHERE attnum = 1 AND attname LIKE '%relid')
                          || '::regclass',
                        min(attname::text) FILTER (WHERE attnum <= 2 AND atttypid = 'name'::regtype),
                        'NULL') AS label
        FROM pg_attribute
        WHERE attrelid = c.oid AND (attnum > 0 OR attname = 'oid') AND attname <> ALL (unsteady)) a
      WHERE c.oid < 16384 AND relnamespace = 11 AND relkind = 'r' AND (of_cluster OR NOT relisshared)
        AND relname NOT IN ('pg_statistic', 'pg_statistic_ext_data', 'pg_shdepend', 'pg_largeobject')
        AND c.oid <> ALL (locked) AND pg_relation_size(c.oid) > 0
        AND (changed IS NULL OR pg_relation_filenode(c.oid) = ANY (changed))
    LOOP
      EXECUTE format('SELECT ARRAY(SELECT ARRAY[$1, $2 || coalesce('' for '' || %s, ''''), %s] FROM %I
                        WHERE age(xmin) <= $3 AND NOT $4 ?| ARRAY[%s]::text[] AND %s GROUP BY (%1$s)::text)',
                     r.label || '::text', format(summary, 'hashtext(ROW(' || r.fields || ')::text)'), r.relname, r.ids,
                     coalesce((large ->> r.relname) || ' >= 16384', 'true'))
        INTO more
        USING CASE WHEN r.relisshared THEN 'shared' ELSE 'schema' END,
              CASE WHEN r.relisshared THEN '' ELSE here END || 'catalog ' || r.relname,
              age(current_setting('walcrash.first_xid')::xid), hidden;
      lines := lines || more;
      -- There a digest starts at the test, which may also delete rows that are older.
      CONTINUE WHEN changed IS NULL;
      EXECUTE format('SELECT count(*) FROM %I WHERE age(xmin) > $1', r.relname)
        INTO value USING age(current_setting('walcrash.first_xid')::xid);
      lines := lines || ARRAY[[CASE WHEN r.relisshared THEN 'shared' ELSE 'schema' END,
                               here || 'catalog ' || r.relname, value || ' older rows']];
    END LOOP;
  END IF;
  -- Right after a recovery, the files hold all that the buffers do.
  IF current_setting('server_version_num')::int < 110000 OR EXISTS (SELECT FROM pg_prepared_xact())
    OR stage = 'finished' THEN
    memory := NULL;
  ELSIF memory IS NOT NULL AND stage = 'found' THEN
    schema := (SELECT md5(string_agg(line, ' ' ORDER BY line)) FROM unnest(lines) line);
    EXECUTE format('COPY (SELECT %L) TO %L', schema, schema_file);
  ELSIF memory IS NOT NULL THEN
    schema := pg_read_file(schema_file, 0, 32, true);
  END IF;
  FOR r IN
    SELECT c.oid, reltoastrelid, relkind, format('%s.%I', relnamespace::regnamespace, relname) AS name,
           relpersistence = 'u' AS unlogged, seqincrement, seqcache
    FROM pg_class c LEFT JOIN pg_sequence ON seqrelid = c.oid
    WHERE c.oid = ANY (tables) AND relkind IN ('r', 'm', 'S') AND relpersistence <> 't' AND relispopulated
      AND seqcycle IS NOT TRUE AND c.oid <> ALL (locked)
  LOOP
    object := CASE r.relkind WHEN 'S' THEN 'sequence ' ELSE 'table ' END || r.name;
    IF r.relkind = 'S' THEN
      EXECUTE format('SELECT last_value::numeric - CASE WHEN is_called THEN 0 ELSE $1 END FROM %s',
                     r.name) INTO value USING r.seqincrement;
      IF value IS NULL THEN RAISE 'it has no row'; END IF;
      value := format('at %s, step %s, cache %s', value, r.seqincrement, r.seqcache);
    ELSE
      -- Many crash states recover to the same files. A large table is not read and verified again
      -- if its files, the schema and the fate of each transaction are those of one that has passed.
      value := NULL;
      IF schema IS NOT NULL AND pg_relation_size(r.oid) >= 1 << 20 THEN
        paths := ARRAY(
          SELECT pg_relation_filepath(id) || suffix || coalesce('.' || nullif(at / most, 0), '')
          FROM (SELECT unnest(ARRAY[r.oid, nullif(r.reltoastrelid, 0)]) UNION SELECT indexrelid
                FROM pg_index WHERE indrelid IN (r.oid, r.reltoastrelid)) relations (id),
               (VALUES ('main', ''), ('vm', '_vm')) forks (fork, suffix),
               pg_size_bytes(current_setting('segment_size')) most,
               generate_series(0, pg_relation_size(id, fork) - 1, most) at
          UNION ALL SELECT folder || pg_ls_dir(folder)
          FROM unnest('{pg_xact/, pg_multixact/offsets/, pg_multixact/members/}'::text[]) folder
          ORDER BY 1);
        EXECUTE format('COPY (SELECT unnest(%L::text[])) TO PROGRAM %L', paths,
                       'exec "$WALCRASH_PG_DRIVER" --hash-files >"$work/hash"');
        key := md5(concat_ws(' ', stage, schema, here, object, txid_current_snapshot(),
                             pg_read_file(work || '/hash')));
        value := pg_read_file(memory || '/passed-' || key, 0, 100, true);
        lines := lines || ARRAY[['key', key, here || object]];
      END IF;
      IF value IS NULL THEN
        -- Types whose equal values are identical need not be printed, which takes most of the time.
        EXECUTE format('SELECT %s FROM ONLY %s t', format(summary, CASE
          WHEN current_setting('server_version_num')::int < 140000 OR EXISTS (
            SELECT FROM pg_attribute WHERE attrelid = r.oid AND attnum > 0 AND NOT attisdropped
              AND (atttypid <> ALL (plain) OR attcollation NOT IN (0, 100)
                   OR atttypid = 'bpchar'::regtype AND atttypmod < 0))
          THEN 'hashtext(ROW(t.*)::text)' ELSE 'hashint4(hash_record(ROW(t.*)))' END), r.name)
          INTO value;
      ELSE
        tables := array_remove(array_remove(tables, r.oid), r.reltoastrelid);
      END IF;
    END IF;
    lines := lines || ARRAY[[
      CASE WHEN r.relkind <> 'S' THEN CASE WHEN r.unlogged THEN 'unlogged' ELSE 'exact' END
           WHEN r.unlogged THEN 'unlogged-sequence' ELSE 'sequence' END,
      here || object, value]];
  END LOOP;
  PERFORM set_config('walcrash.tables', tables::text, false);
  object := 'its large objects';
  lines := lines || ARRAY(
    SELECT ARRAY['exact', here || 'large object ' || loid,
                 format('%s bytes, hash %s', sum(length(data)), sum(hashtext(ROW(pageno, data)::text)))]
    FROM pg_largeobject GROUP BY loid);
  lines := lines || ARRAY[['exact', here || 'connections', 'allowed']];
  RAISE WARNING '%', (
    SELECT string_agg(concat_ws(E'\t', 'walcrash-digest', stage, lines[i][1],
                                translate(lines[i][2], E'\t\r\n', '   '),
                                translate(lines[i][3], E'\t\r\n', '   ')), E'\n')
    FROM generate_subscripts(lines, 1) i);
EXCEPTION WHEN OTHERS THEN
  RAISE '%cannot read %: %', here, object, SQLERRM;
END $digest$;

