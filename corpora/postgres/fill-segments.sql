-- Rows fill two WAL segments and more, a checkpoint recycles them, and more rows go into one.
-- walcrash: keep_wal = true
-- walcrash: shows."no commit went into a recycled segment" = [
-- walcrash:   "@(rename|link) pg_wal/0*", "write {path} *", "mark *INSERT*"]
CREATE TABLE t (id serial PRIMARY KEY, body text);
ALTER TABLE t ALTER body SET STORAGE PLAIN;
INSERT INTO t (body) SELECT repeat('x', 4000) FROM generate_series(1, 600);
TRUNCATE t;
-- Up to about 300 kB before the end of the third segment. Any closer, and a starting server would
-- create the next.
INSERT INTO t (body) SELECT repeat('y', 4000)
FROM pg_walfile_name_offset(pg_current_wal_insert_lsn()),
     generate_series(1, (1048576 - 300000 - file_offset) / 4150);
-- walcrash: record
CHECKPOINT;
INSERT INTO t (body) SELECT repeat('a', 4000) FROM generate_series(1, 40);
INSERT INTO t (body) SELECT repeat('b', 4000) FROM generate_series(1, 40);
INSERT INTO t (body) VALUES ('c');
