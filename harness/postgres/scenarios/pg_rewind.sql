-- pg_rewind takes an old primary back to where the promoted one left it.
--
-- walcrash: tool = "pg_rewind"
-- walcrash: since = 12
-- walcrash: model = "linux"
-- walcrash: set = "wal_log_hints=on"

CREATE TABLE t AS SELECT generate_series(1, 1000) AS x;
