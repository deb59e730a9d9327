-- A new database's PG_VERSION is not synced. Broken in 15.5, fixed in 15.6.
CREATE DATABASE n;
CHECKPOINT;
