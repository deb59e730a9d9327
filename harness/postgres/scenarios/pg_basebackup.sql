-- pg_basebackup copies a running server, with its WAL, into a new folder.
--
-- walcrash: tool = "pg_basebackup"
-- walcrash: model = "linux"

CREATE TABLE t AS SELECT generate_series(1, 1000) AS x;
