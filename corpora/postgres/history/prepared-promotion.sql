-- Promotion fails with a prepared transaction. Broken in 14.5, fixed in 14.12.
-- walcrash: standby = true
BEGIN;
PREPARE TRANSACTION 'p';
