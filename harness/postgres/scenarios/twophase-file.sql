-- A transaction begins before one checkpoint, is prepared after it, and gets its file at the next.
-- Recovery deletes the file of a younger transaction unread, but must read this one.
--
-- walcrash: cover = "all"
-- walcrash: model = "linux"
-- walcrash: shut_down = false
-- walcrash: shows."no checkpoint wrote the straddling transaction to pg_twophase" = [
-- walcrash:   "mark *PREPARE TRANSACTION*", "write pg_twophase/*", "mark *COMMIT PREPARED*"]

CREATE TABLE ledger (name text, part integer, PRIMARY KEY (name, part));
VACUUM FREEZE; -- sets the catalogs' hint bits, so that no page is dirtied for them later
INSERT INTO ledger VALUES ('initial', 1), ('initial', 2);
-- The WAL goes on near the end of a page, so that even a short record crosses into the next. A long
-- one would tear in hundreds of ways.
SELECT pg_logical_emit_message(false, 'padding', repeat('x', (16384 - 1300 - file_offset % 8192) % 8192))
FROM pg_walfile_name_offset(pg_current_wal_insert_lsn());

-- walcrash: record
BEGIN;
INSERT INTO ledger VALUES ('straddler', 1), ('straddler', 2);
CHECKPOINT;
PREPARE TRANSACTION 'straddler';
CHECKPOINT;
COMMIT PREPARED 'straddler';
