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
  summary text := $$count(*)::text || CASE count(*) WHEN 1 THEN ' row' ELSE ' rows' END
    || coalesce(', hash ' || to_hex(sum(%s) & 4294967295), '')$$;
  -- Reading one of these would wait for ever.
  locked oid[] := ARRAY(SELECT relation FROM pg_locks, pg_database d
    WHERE mode = 'AccessExclusiveLock' AND locktype = 'relation' AND database = d.oid
      AND datname = current_database() AND pid IS DISTINCT FROM pg_backend_pid());
  hidden jsonb;  -- a set of OIDs, since an array would be searched from its start for each row
  -- Statistics, file numbers, and what is updated in place.
  unsteady name[] := '{relpages, reltuples, relallvisible, relallfrozen, relfrozenxid, relminmxid,
    relhasindex, relhaspkey, relhasrules, relhassubclass, relhastriggers, relfilenode,
    reltoastrelid, indcheckxmin, datfrozenxid, datminmxid, dathasloginevt, stxndistinct,
    stxdependencies}';
  -- Types whose equal values are identical, and whose hash is good: that of 64 bits folds them.
  plain regtype[] := '{bool, int2, int4, text, varchar, bpchar, bytea, uuid, date}';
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
  -- A function of an index may call others by the application's search_path.
  PERFORM set_config('search_path', concat_ws(',', 'pg_catalog',
    (SELECT string_agg(substr(setting, 13), ',' ORDER BY setting)
     FROM pg_db_role_setting, pg_database d, unnest(setconfig) setting
     WHERE setting LIKE 'search\_path=_%' AND datname = current_database() AND setdatabase IN (0, d.oid)),
    'public',
    (SELECT string_agg(DISTINCT pronamespace::regnamespace::text, ',')
     FROM pg_depend JOIN pg_proc p ON p.oid = refobjid
     WHERE refclassid = 'pg_proc'::regclass AND refobjid >= 16384 AND classid = 'pg_class'::regclass)), false);
  IF locked <> '{}' THEN
    locked := locked || ARRAY(SELECT indrelid FROM pg_index WHERE indexrelid = ANY (locked));
    locked := locked || ARRAY(SELECT oid FROM pg_class WHERE reltoastrelid = ANY (locked));
  END IF;
  IF of_cluster THEN
    lines := ARRAY(
      SELECT ARRAY['shared', format('prepared transaction %L', gid),
                   format('%s of %s in %s', transaction, owner, database)]
        FROM pg_prepared_xacts
      UNION ALL SELECT ARRAY['local', format('slot %I', slot_name),
                             concat_ws(' ', slot_type, plugin, database)]
        FROM pg_replication_slots WHERE NOT temporary
      UNION ALL SELECT ARRAY['local', 'postgresql.auto.conf',
                             concat('hash ', hashtext(pg_read_file('postgresql.auto.conf')))]
      UNION ALL SELECT ARRAY['origin', format('replication origin %L', external_id), remote_lsn::text]
        FROM pg_show_replication_origin_status() WHERE remote_lsn <> '0/0');
  END IF;
  -- The schema: each catalog's rows that are newer than initdb or than the regression test, by the
  -- object that they describe. The older ones are counted, since they too may be changed or deleted.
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
      EXECUTE format($$SELECT ARRAY(SELECT ARRAY[$1, $2 || object, %s] FROM (
          SELECT CASE WHEN age(xmin) > $3 THEN ' (its older rows)' ELSE coalesce(' for ' || %s::text, '') END,
                 CASE WHEN age(xmin) <= $3 THEN hashtext(ROW(%s)::text) END
          FROM %I WHERE age(xmin) > $3 OR NOT $4 ?| ARRAY[%s]::text[]) t (object, hash) GROUP BY object)$$,
                     format(summary, 'hash'), r.label, r.fields, r.relname, r.ids)
        INTO more
        USING CASE WHEN r.relisshared THEN 'shared' ELSE 'schema' END,
              CASE WHEN r.relisshared THEN '' ELSE here END || 'catalog ' || r.relname,
              age(current_setting('walcrash.first_xid')::xid), hidden;
      lines := lines || more;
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
           relpersistence = 'u' AS unlogged, seqincrement, seqcache, relowner, relnamespace, relforcerowsecurity
    FROM pg_class c LEFT JOIN pg_sequence ON seqrelid = c.oid
    WHERE c.oid = ANY (tables) AND relkind IN ('r', 'm', 'S') AND relpersistence <> 't' AND relispopulated
      AND seqcycle IS NOT TRUE
  LOOP
    object := CASE r.relkind WHEN 'S' THEN 'sequence ' ELSE 'table ' END || r.name;
    IF r.oid = ANY (locked) THEN
      lines := lines || ARRAY[['locked', here || object, 'a lock']];
      CONTINUE;
    ELSIF r.relkind = 'S' THEN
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
          SELECT pg_relation_filepath(id) || suffix || coalesce('.' || nullif(at / most, 0)::text, '')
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
        -- Plain values need not be printed, which takes most of the time. A virtual column is not stored.
        SELECT format(CASE WHEN current_setting('server_version_num')::int >= 140000 AND bool_and(
                             atttypid = ANY (plain) AND attcollation IN (0, 100)
                             AND (atttypid <> 'bpchar'::regtype OR atttypmod >= 0))
                           THEN 'hashint4(hash_record(ROW(%s)))' ELSE 'hashtext(ROW(%s)::text)' END,
                      string_agg(quote_ident(attname), ',' ORDER BY attnum)) INTO value
        FROM pg_attribute a WHERE attrelid = r.oid AND attnum > 0 AND NOT attisdropped
          AND to_json(a) ->> 'attgenerated' IS DISTINCT FROM 'v';
        -- Planning calls the functions of the table's indexes, which PostgreSQL runs as its owner.
        IF r.relowner <> 10 THEN
          PERFORM set_config('role', pg_get_userbyid(r.relowner), true) FROM pg_index
          WHERE indrelid = r.oid AND coalesce(indexprs, indpred) IS NOT NULL AND NOT r.relforcerowsecurity
            AND has_table_privilege(r.relowner, r.oid, 'SELECT')
            AND has_schema_privilege(r.relowner, r.relnamespace, 'USAGE');
        END IF;
        EXECUTE format('SELECT %s FROM ONLY %s', format(summary, value), r.name) INTO value;
        RESET ROLE;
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
    SELECT ARRAY['exact', here || 'large object ' || loid::text,
                 format('%s bytes, hash %s', sum(length(data)), sum(hashtext(ROW(pageno, data)::text)))]
    FROM pg_largeobject GROUP BY loid);
  lines := lines || ARRAY[['exact', here || 'connections', 'allowed']];
  RAISE WARNING '%', (
    SELECT string_agg(concat_ws(E'\t', 'walcrash-digest', stage, lines[i][1],
                                translate(lines[i][2], E'\t\r\n', '   '),
                                translate(lines[i][3], E'\t\r\n', '   ')), E'\n')
    FROM generate_subscripts(lines, 1) i);
EXCEPTION WHEN OTHERS OR assert_failure OR query_canceled THEN
  RAISE '%cannot read %: %', here, object, SQLERRM;
END $digest$;

