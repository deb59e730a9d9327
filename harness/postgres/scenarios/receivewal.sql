-- pg_receivewal --synchronous finishes one segment, and pads and starts the next. Each line runs on
-- the primary, and is waited for.
--
-- walcrash: cover = "all"
-- walcrash: model = "linux"
-- walcrash: receivewal = true
-- walcrash: shows."pg_receivewal did not finish one segment and flush into the next" = [
-- walcrash:   "rename 0*", "create *", "mark *flushed*"]

SELECT pg_logical_emit_message(true, 'padding', repeat('x', 400));
SELECT pg_switch_wal(); SELECT pg_logical_emit_message(true, 'padding', repeat('x', 4800));
