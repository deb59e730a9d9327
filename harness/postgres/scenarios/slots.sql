-- Replication slots are made, hold WAL back from a checkpoint, move on and are dropped.
--
-- walcrash: set = "wal_level=logical"
-- walcrash: shows."no slot was saved" = "rename pg_replslot/*"

CREATE TABLE t (x integer);

-- walcrash: record
SELECT pg_create_physical_replication_slot('physical', true);
SELECT pg_create_logical_replication_slot('logical', 'pgoutput');
INSERT INTO t VALUES (1);
SELECT pg_switch_wal();
CHECKPOINT;
-- Version 10 cannot advance a slot.
SELECT current_setting('server_version_num')::integer >= 110000 AS advances \gset
\if :advances
SELECT pg_replication_slot_advance('physical', pg_current_wal_lsn());
\endif
SELECT pg_drop_replication_slot('logical');
