-- One checkpoint recycles six segments, and commits go into two of them, over their old records.
--
-- walcrash: cover = "all"
-- walcrash: model = "linux"
-- walcrash: shut_down = false
-- walcrash: keep_wal = true
-- walcrash: shows."the checkpoint did not recycle several segments" = [
-- walcrash:   "@(rename|link) pg_wal/0*", "@(rename|link) pg_wal/0*"]
-- walcrash: shows."no commit went into a recycled segment" = [
-- walcrash:   "@(rename|link) pg_wal/0*", "write {path} *", "mark *'first'*"]

CREATE TABLE ledger (name text, part integer, PRIMARY KEY (name, part));
VACUUM FREEZE; -- sets the catalogs' hint bits, so that no page is dirtied for them later
INSERT INTO ledger VALUES ('initial', 1), ('initial', 2);
-- Six used segments, for the next checkpoint to recycle.
SELECT pg_logical_emit_message(false, 'old', ''), pg_switch_wal() FROM generate_series(1, 6);
CHECKPOINT;

-- walcrash: record
INSERT INTO ledger VALUES ('before', 1), ('before', 2);
CHECKPOINT;
SELECT pg_switch_wal();
INSERT INTO ledger VALUES ('first', 1), ('first', 2);
SELECT pg_switch_wal();
BEGIN;
INSERT INTO ledger VALUES ('second', 1);
SELECT pg_logical_emit_message(true, 'padding', repeat('x', 4500));
INSERT INTO ledger VALUES ('second', 2);
COMMIT;
