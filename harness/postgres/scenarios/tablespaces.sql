-- A tablespace is made on a second filesystem, and a table moves there and back, around a checkpoint.
--
-- walcrash: shows."no table was written to the tablespace" = ["symlink pg_tblspc/*", "write spare_dir/*"]
CREATE TABLE t (id integer PRIMARY KEY);
INSERT INTO t SELECT generate_series(1, 100);
-- walcrash: record
CREATE TABLESPACE spare LOCATION :'spare_dir';
ALTER TABLE t SET TABLESPACE spare;
CHECKPOINT;
INSERT INTO t VALUES (0);
ALTER TABLE t SET TABLESPACE pg_default;
DROP TABLESPACE spare;
