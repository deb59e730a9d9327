-- Skipped WAL loses rows, with nothing lost on disk. Broken in 12.3, fixed in 13.2.
-- walcrash: set = "wal_level=minimal"
BEGIN;
CREATE TABLE t (x int);
INSERT INTO t VALUES (1);
TRUNCATE t;
COPY t FROM stdin;
2
3
\.
COMMIT;
