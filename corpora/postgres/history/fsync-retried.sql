-- A failed fsync is retried. Broken in 10.6, fixed in 11.3. It takes --fail 'fsync:base/*/16384:EIO'.
CREATE TABLE t (x int);
-- walcrash: record
INSERT INTO t VALUES (1);
CHECKPOINT;
CHECKPOINT;
