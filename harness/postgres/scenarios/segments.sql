-- Commits across the end of a segment, and into a segment that has to be created first.
--
-- walcrash: cover = "all"
-- walcrash: model = "linux"
-- walcrash: shut_down = false
-- walcrash: shows."no commit crossed the end of a segment" = [
-- walcrash:   "write pg_wal/*00 *", "write pg_wal/*01 *", "mark *COMMIT*"]
-- walcrash: shows."no segment was created for a commit" = [
-- walcrash:   "mark *COMMIT*", "@(rename|link) pg_wal/xlogtemp.*", "mark *'creator'*"]

CREATE TABLE ledger (name text, part integer, PRIMARY KEY (name, part));
VACUUM FREEZE; -- sets the catalogs' hint bits, so that no page is dirtied for them later
INSERT INTO ledger VALUES ('initial', 1), ('initial', 2);
-- About 1500 bytes are left in the segment. 24 bytes of each page are its header.
SELECT pg_logical_emit_message(false, 'padding', repeat('x',
  ((pg_size_bytes(current_setting('wal_segment_size')) - file_offset - 1500) * (1 - 24.0 / 8192))::integer))
FROM pg_walfile_name_offset(pg_current_wal_insert_lsn());

-- walcrash: record
BEGIN;
INSERT INTO ledger VALUES ('across', 1);
SELECT pg_logical_emit_message(true, 'padding', repeat('x', 2000));
INSERT INTO ledger VALUES ('across', 2);
COMMIT;
SELECT pg_switch_wal();
INSERT INTO ledger VALUES ('creator', 1), ('creator', 2);
INSERT INTO ledger VALUES ('last', 1), ('last', 2);
