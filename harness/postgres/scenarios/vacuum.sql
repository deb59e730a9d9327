-- VACUUM prunes, freezes, marks pages all-visible, and cuts off a table's last pages.
--
-- walcrash: shows."no table was truncated" = "truncate base/*"

CREATE TABLE t (id integer PRIMARY KEY, v text);
INSERT INTO t SELECT g, repeat('x', 200) FROM generate_series(1, 200) g;

-- walcrash: record
UPDATE t SET v = 'y' WHERE id <= 10;
VACUUM FREEZE t;
CHECKPOINT;
DELETE FROM t WHERE id > 60 OR id <= 10;
VACUUM t;
INSERT INTO t SELECT g, repeat('z', 200) FROM generate_series(201, 260) g;
CHECKPOINT;
VACUUM FULL t;
