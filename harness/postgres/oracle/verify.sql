-- Fails unless this database's tables, indexes and visibility maps are sound. It changes nothing.
-- It waits for a later pass while a prepared transaction may hold a lock.
DO $verify$
DECLARE
  version integer := current_setting('server_version_num');
  tables oid[] := current_setting('walcrash.tables');
  installed text[] := '{}';
  wrong text;
  r record;
BEGIN
  IF EXISTS (SELECT FROM pg_prepared_xacts WHERE database = current_database()) THEN RETURN; END IF;
  SET LOCAL exit_on_error = off;
  -- The functions are declared here, since a database may have the extensions in any version.
  FOR r IN SELECT * FROM (VALUES
    ('amcheck', 'bt_index_check', '(regclass, boolean) RETURNS void'),
    ('amcheck', 'verify_heapam', '(regclass, boolean, boolean, text, bigint, bigint,
       OUT block bigint, OUT item integer, OUT field integer, OUT message text) RETURNS SETOF record'),
    ('pg_visibility', 'pg_check_visible', '(regclass, OUT item tid) RETURNS SETOF tid'),
    ('pg_visibility', 'pg_check_frozen', '(regclass, OUT item tid) RETURNS SETOF tid')
  ) f (library, name, signature) LOOP
    BEGIN
      EXECUTE format('CREATE FUNCTION pg_catalog.walcrash_%s %s AS %L, %1$L LANGUAGE c',
                     r.name, r.signature, '$libdir/' || r.library);
      installed := installed || r.name;
    EXCEPTION WHEN undefined_file OR undefined_function THEN NULL;
    END;
  END LOOP;
  FOR r IN SELECT oid::regclass AS name FROM pg_class
    WHERE oid = ANY (tables) AND relkind IN ('r', 'm', 't') AND relpersistence <> 't'
      AND relam IN (0, 2)  -- the heap; these functions refuse other access methods
  LOOP
    IF 'verify_heapam' = ANY (installed) THEN
      SELECT message INTO wrong FROM walcrash_verify_heapam(r.name, true, false, 'none', NULL, NULL);
    END IF;
    IF wrong IS NULL AND 'pg_check_visible' = ANY (installed) THEN
      SELECT 'the visibility map is wrong about row ' || item::text INTO wrong FROM (
        SELECT walcrash_pg_check_visible(r.name) UNION ALL SELECT walcrash_pg_check_frozen(r.name)) t (item);
    END IF;
    IF wrong IS NOT NULL THEN RAISE 'table %: %', r.name, wrong; END IF;
  END LOOP;
  -- Of the catalogs, those that nearly all DDL changes.
  IF 'bt_index_check' = ANY (installed) THEN
    PERFORM walcrash_bt_index_check(indexrelid, true) FROM pg_index JOIN pg_class c ON c.oid = indexrelid
    WHERE relam = 403 AND relkind = 'i' AND relpersistence <> 't' AND indisvalid AND indisready
      AND (indrelid = ANY (tables) OR indrelid::regclass IN ('pg_class', 'pg_type', 'pg_index'));
  END IF;
  PERFORM set_config('walcrash.amcheck',
                     ('bt_index_check' = ANY (installed) AND version >= 110000)::text, false);
  FOREACH wrong IN ARRAY installed LOOP EXECUTE 'DROP FUNCTION walcrash_' || wrong; END LOOP;
EXCEPTION WHEN OTHERS OR assert_failure OR query_canceled THEN
  RAISE 'database %: %', current_database(), SQLERRM;
END $verify$;

-- Every other index must find its table's rows again, by an operator under which a value matches
-- itself. An index with no such operator is reported as not judged.
DO $indexes$
DECLARE
  missed bigint;
  r record;
BEGIN
  IF EXISTS (SELECT FROM pg_prepared_xacts WHERE database = current_database()) THEN RETURN; END IF;
  IF current_setting('walcrash.amcheck')::boolean AND NOT EXISTS (
    SELECT FROM pg_class WHERE oid >= 16384 AND relkind = 'i' AND relam <> 403) THEN RETURN; END IF;
  FOR r IN
    SELECT indexrelid::regclass AS name, indrelid::regclass AS heap, o.*,
           pg_get_indexdef(indexrelid, n + 1, false) AS key,
           coalesce(pg_get_expr(indpred, indrelid), 'true') AS predicate,
           (SELECT format('COLLATE %s.%I', collnamespace::regnamespace, collname)
            FROM pg_collation WHERE oid = indcollation[n]) AS ordering,
           -- Each search of a lossy index may read the whole table.
           CASE WHEN amname IN ('brin', 'bloom') THEN 20 ELSE 1000 END AS searches
    FROM pg_index JOIN pg_class c ON c.oid = indexrelid JOIN pg_am a ON a.oid = relam
    CROSS JOIN generate_subscripts(indclass, 1) n
    LEFT JOIN LATERAL (
      SELECT format('OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname) AS operator,
             CASE WHEN oprname = '@@' THEN 'array_to_tsvector((tsvector_to_array(%s))[1:1])::text::tsquery'
                  ELSE '(%s)' END AS sought
      FROM pg_opclass class JOIN pg_amop ON amopfamily = opcfamily JOIN pg_operator op ON op.oid = amopopr,
           array_position('{=, ~=, @>, &&, %, @@}'::name[], oprname) preference
      WHERE class.oid = indclass[n] AND amoppurpose = 's' AND amoplefttype = opcintype AND preference > 0
        AND amoprighttype = CASE WHEN oprname = '@@' THEN 'tsquery'::regtype ELSE opcintype END
      ORDER BY preference LIMIT 1) o ON true
    WHERE indrelid = ANY (current_setting('walcrash.tables')::oid[])
      AND relkind = 'i' AND relpersistence <> 't' AND indisvalid AND indisready
      AND (SELECT relispopulated FROM pg_class WHERE oid = indrelid)
      AND (relam <> 403 OR n = 0 AND NOT current_setting('walcrash.amcheck')::boolean)
  LOOP
    IF r.operator IS NULL THEN
      RAISE WARNING E'walcrash-digest\tfound\tunjudged\tdatabase %: index %\tno operator',
        current_database(), r.name;
      CONTINUE;
    END IF;
    BEGIN
      SET LOCAL exit_on_error = off;
      SET LOCAL enable_seqscan = off;
      UPDATE pg_index SET indisvalid = false WHERE indrelid = r.heap AND indexrelid <> r.name;
      PERFORM set_config('role', pg_get_userbyid(relowner), true) FROM pg_class, pg_index
      WHERE pg_class.oid = r.heap AND indexrelid = r.name AND coalesce(indexprs, indpred) IS NOT NULL
        AND NOT relforcerowsecurity;
      EXECUTE format('SELECT count(*) FROM (
          SELECT walcrash_rows, (SELECT %2$s FROM ONLY %1$s WHERE ctid = walcrash_rows[1]) AS walcrash_key
          FROM (SELECT array_agg(place) FROM (
                  SELECT ctid, CASE WHEN %3$s THEN (%2$s)::text END, CASE WHEN %3$s THEN (%2$s) %4$s %5$s END
                  FROM ONLY %1$s OFFSET 0
                ) t (place, key, matches)
                WHERE matches GROUP BY key ORDER BY hashtext(key) LIMIT %7$s) t (walcrash_rows)
          OFFSET 0) t
        WHERE EXISTS (SELECT unnest(walcrash_rows)
                      EXCEPT SELECT ctid FROM ONLY %1$s WHERE (%3$s) AND (%2$s) %4$s %6$s)',
        r.heap, r.key, r.predicate, concat_ws(' ', r.ordering, r.operator), format(r.sought, r.key),
        format(r.sought, 'walcrash_key'), r.searches) INTO missed;
      RAISE SQLSTATE 'WCUND';
    EXCEPTION WHEN SQLSTATE 'WCUND' THEN NULL;
      WHEN data_exception OR syntax_error_or_access_rule_violation OR feature_not_supported
        OR plpgsql_error OR assert_failure THEN
        RAISE WARNING E'walcrash-digest\tfound\tunjudged\tdatabase %: index %\tno search',
          current_database(), r.name;
      WHEN OTHERS OR query_canceled THEN RAISE 'database %: index %: %', current_database(), r.name, SQLERRM;
    END;
    IF missed > 0 THEN
      RAISE 'database %: index % does not find rows that table % has', current_database(), r.name, r.heap;
    END IF;
  END LOOP;
END $indexes$;

