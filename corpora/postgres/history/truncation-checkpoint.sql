-- A checkpoint that starts during a truncation misses it. Broken in 15.10, fixed in 15.11. It takes
-- --races.
CREATE TABLE t AS SELECT g AS x FROM generate_series(1, 1000) g;
-- walcrash: record
DELETE FROM t WHERE x > 100;
VACUUM t;
