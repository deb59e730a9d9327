-- A standby is promoted with one prepared transaction in a file, and one only in the WAL.
--
-- walcrash: standby = true
-- walcrash: shows."no restartpoint wrote a prepared transaction to pg_twophase" = "write pg_twophase/*"

CREATE TABLE t (name text PRIMARY KEY);

-- walcrash: record
BEGIN;
INSERT INTO t VALUES ('in a file');
PREPARE TRANSACTION 'in a file';
CHECKPOINT;
BEGIN;
INSERT INTO t VALUES ('in the WAL');
PREPARE TRANSACTION 'in the WAL';
INSERT INTO t VALUES ('committed');
