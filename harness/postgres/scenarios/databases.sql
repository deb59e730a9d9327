-- A database is created and used, and another is dropped. From version 15 on, the new one is copied
-- through the WAL. It has some 300 files, so `edges` takes longer than the default time limit.
--
-- walcrash: cover = "plug"
-- walcrash: shows."no database was created" = "mkdir base/*"

CREATE DATABASE old;

-- walcrash: record
CREATE DATABASE fresh;
\c fresh
CREATE TABLE t AS SELECT 1 AS x;
CHECKPOINT;
DROP DATABASE old;
