-- Each kind of index is built, takes new rows until pages split, and is vacuumed.

CREATE TABLE t (id integer, tags integer[], place point);
INSERT INTO t SELECT g, ARRAY[g, g % 7], point(g, g % 11) FROM generate_series(1, 150) g;

-- walcrash: record
CREATE INDEX ON t USING btree (id);
CREATE INDEX ON t USING hash (id);
CREATE INDEX ON t USING gin (tags);
CREATE INDEX ON t USING gist (place);
CREATE INDEX ON t USING spgist (place);
CREATE INDEX ON t USING brin (id) WITH (pages_per_range = 1);
CHECKPOINT;
INSERT INTO t SELECT g, ARRAY[g, g % 7], point(g, g % 11) FROM generate_series(151, 450) g;
DELETE FROM t WHERE id % 3 = 0;
VACUUM t;
