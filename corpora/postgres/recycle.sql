-- A checkpoint recycles a segment, and the next commit goes into it. With --races, stock PostgreSQL
-- loses that commit.
CREATE TABLE t (x int);
INSERT INTO t VALUES (1);
SELECT pg_switch_wal();
INSERT INTO t VALUES (2);
CHECKPOINT;
SELECT pg_switch_wal();
INSERT INTO t VALUES (3);
