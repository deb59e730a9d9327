-- Commits within a WAL page and across its end, around a checkpoint, and a clean shutdown. The
-- statistics that the shutdown writes have no proof; `startup` covers them.
--
-- walcrash: cover = "all"
-- walcrash: model = "linux"
-- walcrash: ignore = "pg_stat/*"
-- walcrash: shows."no checkpoint fell between the commits" = [
-- walcrash:   "mark *'first'*", "write global/pg_control *", "mark *'last'*"]

CREATE TABLE ledger (name text, part integer, PRIMARY KEY (name, part));
VACUUM FREEZE; -- sets the catalogs' hint bits, so that no page is dirtied for them later
INSERT INTO ledger VALUES ('initial', 1), ('initial', 2);
-- The WAL goes on near the end of a page, so that even a short record crosses into the next. A long
-- one would tear in hundreds of ways.
SELECT pg_logical_emit_message(false, 'padding', repeat('x', (16384 - 1300 - file_offset % 8192) % 8192))
FROM pg_walfile_name_offset(pg_current_wal_insert_lsn());

-- walcrash: record
INSERT INTO ledger VALUES ('first', 1), ('first', 2);
BEGIN;
INSERT INTO ledger VALUES ('across', 1);
SELECT pg_logical_emit_message(true, 'padding', repeat('x', 1000));
INSERT INTO ledger VALUES ('across', 2);
COMMIT;
BEGIN;
INSERT INTO ledger VALUES ('undone', 1), ('undone', 2);
ROLLBACK;
CHECKPOINT;
INSERT INTO ledger VALUES ('last', 1), ('last', 2);
