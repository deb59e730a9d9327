-- pg_checksums enables checksums. The control file may say so only once every page has one.
--
-- walcrash: tool = "pg_checksums"
-- walcrash: since = 12
-- walcrash: model = "linux"

CREATE TABLE t AS SELECT generate_series(1, 1000) AS x;
