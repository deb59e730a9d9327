-- The server reads this with -j, so no empty line may follow a semicolon inside a function.

-- Every transaction adds two rows under its own name. They all fit on one page: each page that the
-- table grew by would multiply the crash states, and show nothing more about the WAL.
CREATE TABLE ledger (name text, part integer, body text, PRIMARY KEY (name, part));

DO $$
BEGIN
  IF EXISTS (SELECT FROM pg_available_extensions WHERE name = 'amcheck') THEN
    CREATE EXTENSION amcheck;
  END IF;
END $$;

-- The padding makes the transaction's WAL that many bytes longer.
CREATE FUNCTION add_rows(who text, padding integer) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO ledger VALUES (who, 1, who || ' 1');
  IF padding > 0 THEN
    PERFORM pg_logical_emit_message(true, 'padding', repeat('x', padding));
  END IF;
  INSERT INTO ledger VALUES (who, 2, who || ' 2');
END $$;

-- What is wrong with one transaction, given the first words of its marks; null if nothing is.
CREATE FUNCTION complaint(said text[], visible boolean, prepared boolean) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
  RETURN CASE
    WHEN visible AND prepared THEN 'is both committed and prepared'
    WHEN 'committed' = ANY (said) THEN
      CASE WHEN NOT visible THEN 'was acknowledged as committed, and is missing' END
    WHEN 'aborted' = ANY (said) THEN
      CASE WHEN visible OR prepared THEN 'was acknowledged as rolled back, and is back' END
    WHEN 'aborting' = ANY (said) THEN
      CASE WHEN visible THEN 'was never committed, and its rows are visible' END
    WHEN 'prepared' = ANY (said) THEN
      CASE WHEN visible AND NOT 'committing' = ANY (said)
             THEN 'was never committed, and its rows are visible'
           WHEN NOT visible AND NOT prepared THEN 'was acknowledged as prepared, and is missing' END
  END;
END $$;

-- Raises an error unless the database keeps every promise. A mark is "WORD TRANSACTION ...".
CREATE FUNCTION verify(marks text[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  in_heap text[];
  in_index text[];
  visible text[];
  prepared text[] := ARRAY(SELECT gid FROM pg_prepared_xact());
  names text[];
  said text[];
  who text;
  mark text;
  wrong text;
  complaints text[];
BEGIN
  SELECT array_agg(body), array_agg(name) INTO in_heap, visible FROM ledger;
  names := visible || prepared;
  FOREACH mark IN ARRAY marks LOOP
    names := names || split_part(mark, ' ', 2);
  END LOOP;
  -- Each transaction must be whole, and as it was promised.
  FOR who IN SELECT DISTINCT unnest(names) ORDER BY 1 LOOP
    said := '{}';
    FOREACH mark IN ARRAY marks LOOP
      IF split_part(mark, ' ', 2) = who THEN said := said || split_part(mark, ' ', 1); END IF;
    END LOOP;
    wrong := complaint(said, coalesce(who = ANY (visible), false), who = ANY (prepared));
    IF who IS NULL OR who = ANY (visible) AND NOT (in_heap @> ARRAY[who || ' 1', who || ' 2']
        AND cardinality(array_positions(visible, who)) = 2) THEN
      wrong := 'does not have exactly its two rows';
    END IF;
    IF wrong IS NOT NULL THEN complaints := complaints || format('transaction "%s" %s', who, wrong); END IF;
  END LOOP;
  IF complaints IS NOT NULL THEN RAISE '%', array_to_string(complaints, '; '); END IF;
  -- The index must lead to the same rows.
  SET LOCAL enable_seqscan = off;
  SET LOCAL enable_bitmapscan = off;
  in_index := ARRAY(SELECT body FROM ledger WHERE name >= '');
  IF NOT (in_index @> in_heap AND cardinality(in_index) = cardinality(in_heap)) THEN
    RAISE 'the index finds the rows %, but the table has %', in_index, in_heap;
  END IF;
  IF to_regprocedure('bt_index_check(regclass)') IS NOT NULL THEN
    PERFORM bt_index_check('ledger_pkey');
  END IF;
END $$;
