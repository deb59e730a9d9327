"""SQL as users bring it, for `walcrash postgres`."""

import random

DDL = """\
CREATE TABLE customer (id serial PRIMARY KEY, name text NOT NULL);
CREATE TABLE sale (id bigint PRIMARY KEY, customer integer REFERENCES customer, total numeric);
CREATE INDEX ON sale (customer);
ALTER TABLE customer ADD COLUMN since date DEFAULT now();
CREATE VIEW totals AS SELECT customer, sum(total) FROM sale GROUP BY 1;
CREATE TYPE state AS ENUM ('open', 'paid');
ALTER TABLE sale ADD COLUMN state state;
ALTER TABLE sale ALTER id TYPE integer;
ALTER TABLE customer RENAME name TO title;
TRUNCATE sale;
DROP VIEW totals;
DROP TABLE sale;
"""

PGBENCH_SETUP = "\\! pgbench -i -q -s 1\n"


def pgbench_transactions(count: int) -> str:
    """Those of pgbench's default script, at scale 1."""
    draw = random.Random(1)
    lines = []
    for _ in range(count):
        aid, tid, delta = draw.randint(1, 100_000), draw.randint(1, 10), draw.randint(-5000, 5000)
        lines += [
            "BEGIN;",
            f"UPDATE pgbench_accounts SET abalance = abalance + {delta} WHERE aid = {aid};",
            f"SELECT abalance FROM pgbench_accounts WHERE aid = {aid};",
            f"UPDATE pgbench_tellers SET tbalance = tbalance + {delta} WHERE tid = {tid};",
            f"UPDATE pgbench_branches SET bbalance = bbalance + {delta} WHERE bid = 1;",
            f"INSERT INTO pgbench_history VALUES ({tid}, 1, {aid}, {delta}, now());",
            "END;",
        ]
    return "\n".join(lines) + "\n"
