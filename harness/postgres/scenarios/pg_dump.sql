-- pg_dump writes a dump in the directory format.
--
-- walcrash: tool = "pg_dump"
-- walcrash: model = "linux"

CREATE TABLE t AS SELECT generate_series(1, 1000) AS x;
