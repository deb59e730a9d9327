-- Prepared transactions that end before a checkpoint, and ones that a checkpoint moves to files.
--
-- walcrash: cover = "all"
-- walcrash: model = "linux"
-- walcrash: shut_down = false
-- walcrash: shows."no checkpoint wrote a prepared transaction to pg_twophase" = [
-- walcrash:   "mark *'dropped'*", "write pg_twophase/*", "mark *'kept'*"]
-- walcrash: shows."no file in pg_twophase was removed" = "unlink pg_twophase/*"

CREATE TABLE ledger (name text, part integer, PRIMARY KEY (name, part));
VACUUM FREEZE; -- sets the catalogs' hint bits, so that no page is dirtied for them later
INSERT INTO ledger VALUES ('initial', 1), ('initial', 2);
-- The WAL goes on near the end of a page, so that even a short record crosses into the next. A long
-- one would tear in hundreds of ways.
SELECT pg_logical_emit_message(false, 'padding', repeat('x', (16384 - 1300 - file_offset % 8192) % 8192))
FROM pg_walfile_name_offset(pg_current_wal_insert_lsn());

-- walcrash: record
BEGIN;
INSERT INTO ledger VALUES ('brief', 1), ('brief', 2);
PREPARE TRANSACTION 'brief';
COMMIT PREPARED 'brief';
BEGIN;
INSERT INTO ledger VALUES ('kept', 1), ('kept', 2);
PREPARE TRANSACTION 'kept';
BEGIN;
INSERT INTO ledger VALUES ('dropped', 1), ('dropped', 2);
PREPARE TRANSACTION 'dropped';
CHECKPOINT;
COMMIT PREPARED 'kept';
ROLLBACK PREPARED 'dropped';
CHECKPOINT;
