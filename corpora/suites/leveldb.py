"""The commands of leveldb.toml, on the database in the current directory."""

import sys
from contextlib import closing

import plyvel


def write(db: plyvel.DB, sync: bool) -> None:
    """200 writes, with a compaction after half of them. The last 50 replace earlier ones."""
    for i in range(1, 201):
        db.put(b"key-%d" % (i % 150), b"%0100d" % i, sync=sync)
        print("written", i, flush=True)
        if i == 100:
            db.compact_range()


def main(verb: str) -> None:
    with closing(plyvel.DB(".", create_if_missing=verb == "create")) as db:
        if verb == "create":
            db.put(b"first", b"value", sync=True)
        elif verb == "show":
            for key, value in db.iterator(verify_checksums=True):
                print(key.decode(), value.decode())
        else:
            write(db, sync={"write": True, "write-no-sync": False}[verb])


if __name__ == "__main__":
    main(sys.argv[1])
