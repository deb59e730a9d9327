-- Subtransactions commit and roll back, overflow a backend's cache, and share row locks in multixacts.
--
-- walcrash: shows."no multixact was written" = "write pg_multixact/members/*"

CREATE TABLE t (id integer PRIMARY KEY, v integer);
INSERT INTO t VALUES (1, 0), (2, 0);

-- walcrash: record
BEGIN;
SELECT FROM t FOR KEY SHARE;
SAVEPOINT kept;
UPDATE t SET v = 1 WHERE id = 1;
SAVEPOINT undone;
UPDATE t SET v = 2 WHERE id = 2;
ROLLBACK TO undone;
CHECKPOINT;
COMMIT;
DO $$ BEGIN
  FOR n IN 3..72 LOOP
    BEGIN INSERT INTO t VALUES (n, 1 / (n % 10)); EXCEPTION WHEN division_by_zero THEN NULL; END;
  END LOOP;
END $$;
BEGIN;
SELECT FROM t WHERE id = 2 FOR KEY SHARE;
PREPARE TRANSACTION 'locker';
UPDATE t SET v = 3 WHERE id = 2;
COMMIT PREPARED 'locker';
