-- A new, empty table is not synced. Broken in 15.3, fixed in 15.4.
CREATE TABLE t (x int);
CHECKPOINT;
