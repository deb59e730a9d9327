-- Sequences run past what was logged in advance, across a checkpoint, and are set and restarted.

CREATE TABLE t (id serial PRIMARY KEY);
CREATE SEQUENCE down INCREMENT -2 CACHE 5;

-- walcrash: record
INSERT INTO t SELECT FROM generate_series(1, 3);
INSERT INTO t SELECT FROM generate_series(1, 80);
CHECKPOINT;
BEGIN;
SELECT nextval('down') FROM generate_series(1, 50);
ROLLBACK;
INSERT INTO t DEFAULT VALUES;
SELECT setval('t_id_seq', 1000);
ALTER SEQUENCE down RESTART;
CHECKPOINT;
