-- Each thing that may differ after a crash of a correct server.
CREATE DATABASE doomed;
-- walcrash: record
CREATE TABLE t (id serial PRIMARY KEY, at timestamptz DEFAULT now(), luck float8 DEFAULT random());
SET synchronous_commit = off;
INSERT INTO t DEFAULT VALUES;
INSERT INTO t SELECT FROM generate_series(1, 60);
UPDATE t SET luck = random() WHERE id < 9;
RESET synchronous_commit;
BEGIN; SELECT nextval('t_id_seq') FROM generate_series(1, 70); ROLLBACK;
INSERT INTO t DEFAULT VALUES;
BEGIN; SET LOCAL synchronous_commit = off; DELETE FROM t WHERE id = 2; COMMIT;
CREATE UNLOGGED TABLE u (id serial); INSERT INTO u DEFAULT VALUES;
CREATE TEMPORARY TABLE scratch (v text PRIMARY KEY); INSERT INTO scratch VALUES ('x');
ANALYZE t;
\c postgres
CREATE INDEX CONCURRENTLY ON t (luck);
CREATE PROCEDURE p() LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO t (id) VALUES (-1); COMMIT;
  DELETE FROM t WHERE id = -1; COMMIT;
END $$;
CALL p();
VACUUM FULL t, u;
SELECT pg_create_physical_replication_slot('s', true);
SELECT pg_replication_slot_advance('s', pg_current_wal_lsn());
ALTER SYSTEM SET work_mem = '5MB';
CHECKPOINT;
DROP DATABASE doomed;
BEGIN; CREATE TABLE orphan AS SELECT 1; ROLLBACK;
COPY t (id) FROM stdin;
1000
\.
