-- A prepared transaction is recovered twice. Broken in 15.3, fixed in 15.4.
CREATE TABLE t (x int);
BEGIN;
INSERT INTO t VALUES (1);
CHECKPOINT;
PREPARE TRANSACTION 'p';
CHECKPOINT;
