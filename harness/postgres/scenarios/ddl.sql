-- Tables are made, rewritten, emptied and dropped, around checkpoints.

CREATE TABLE a (id integer PRIMARY KEY, v text);
INSERT INTO a SELECT g, md5(g::text) FROM generate_series(1, 200) g;
CREATE TABLE empty (x integer);
CREATE UNLOGGED TABLE u AS SELECT 1 AS x;
CHECKPOINT;
ALTER TABLE u SET LOGGED;
ALTER TABLE a ALTER id TYPE bigint;
CREATE MATERIALIZED VIEW m AS SELECT count(*) FROM a;
TRUNCATE a;
DROP TABLE empty;
