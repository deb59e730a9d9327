-- The server archives a segment with the manual's `cp`, and is then free to remove it.
--
-- walcrash: tool = "archive"
-- walcrash: model = "linux"
-- walcrash: cover = "plug"

CREATE TABLE t AS SELECT generate_series(1, 1000) AS x;
