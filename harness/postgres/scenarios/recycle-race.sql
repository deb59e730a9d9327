-- A commit goes into a segment as soon as a checkpoint has given it its new name. The gate holds the
-- syncs that follow, and the script goes on meanwhile. What recycled segments do to later WAL is the
-- matter of `recycle`.
--
-- walcrash: cover = "all"
-- walcrash: model = "linux"
-- walcrash: shut_down = false
-- walcrash: keep_wal = true
-- walcrash: go_on = false
-- walcrash: racer = "mark *'racer'*"

CREATE TABLE ledger (name text, part integer, PRIMARY KEY (name, part));
VACUUM FREEZE; -- sets the catalogs' hint bits, so that no page is dirtied for them later
INSERT INTO ledger VALUES ('initial', 1), ('initial', 2);
-- A used segment, for the next checkpoint to recycle.
SELECT pg_logical_emit_message(false, 'old', ''), pg_switch_wal() FROM generate_series(1, 1);
CHECKPOINT;

-- walcrash: record
INSERT INTO ledger VALUES ('before', 1), ('before', 2);
CHECKPOINT;
SELECT pg_switch_wal();
INSERT INTO ledger VALUES ('racer', 1), ('racer', 2);
