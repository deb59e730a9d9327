"""Each speed target, measured beside its baseline. docs/performance.md gives the method."""

import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from shell import Proof, Run, Shell, in_turn, median
from workloads import DDL, PGBENCH_SETUP, pgbench_transactions


@dataclass(frozen=True)
class Row:
    what: str
    baseline: str
    measured: str
    target: str
    met: bool


STRACE = "strace -f --seccomp-bpf -e trace=pwrite64 -o strace.log"
PG_IGNORE = "--ignore 'pg_internal.init*' --ignore 'postmaster.*' --ignore 'pg_stat*/*'"
PG_START = "pg_ctl -s -w -D d -l pg.log -o \"-c listen_addresses= -k $PGHOST\" start"
SQLITE_CHECK = "test \"$(sqlite3 db 'pragma integrity_check')\" = ok"


def recording(sh: Shell) -> Iterator[Row]:
    def timed(prefix: str) -> float:
        sh.run("rm -rf d strace.log t; mkdir d; sync")
        return sh.run(f"{prefix} bench_loads pwrites d/f 40000 8192 0").seconds

    bare, stopped, ours, without, with_data = in_turn(
        lambda: timed(""),
        lambda: timed("bench_loads stops"),
        lambda: timed("walcrash record --dir d -o t --"),
        lambda: timed(f"{STRACE} -s 0"),
        lambda: timed(f"{STRACE} -xx -s 8192"),
    )
    what = "recording 40,000 pwrites of 8 KiB"
    # It must not get slower: 3.2 is what it has reached, less the noise between runs.
    for name, theirs, factor in (("with the data", with_data, 3.2), ("without it", without, 1)):
        measured = f"{ours:.2f} s, {theirs / ours:.2f} times as fast"
        target = f"{factor} times" if factor > 1 else "no slower"
        yield Row(what, f"strace {name}: {theirs:.2f} s", measured, target, theirs >= factor * ours)
    what = "the same, only stopped at each call"
    yield Row(what, f"not traced: {bare:.2f} s", f"{stopped:.2f} s", "", True)


def make_cluster(sh: Shell, settings: str, then: str) -> None:
    sh.run(
        "rm -rf base d; initdb -N -A trust --no-locale --wal-segsize=1 -D d;"
        f"printf '%s\\n' autovacuum=off {settings} >>d/postgresql.conf;"
        f"{PG_START}; {then}; pg_ctl -s -w -D d stop; mv d base"
    )


def pgbench(sh: Shell) -> Iterator[Row]:
    make_cluster(sh, "", "pgbench -i -q -s 2 postgres")
    load = shlex.quote(f"{PG_START}; pgbench -n -c 2 -T 3 postgres >tps; pg_ctl -s -w -D d stop")

    def rate(prefix: str) -> float:
        sh.run("rm -rf d; cp -a base d; sync")
        output = sh.run(f"{prefix} sh -ec {load}; cat tps").output
        return float(re.findall(r"tps = ([\d.]+)", output)[0])

    bare, ours = in_turn(lambda: rate(""), lambda: rate(f"walcrash record --dir d -o t {PG_IGNORE} --"))
    measured = f"{ours:.0f} tps, {bare / ours:.2f} times slower"
    yield Row("pgbench while recorded", f"{bare:.0f} tps", measured, "1.3 times", bare <= 1.3 * ours)


def per_state(sh: Shell, check: str, options: str = "") -> float:
    """From the start of one run to that of the next, which leaves out the first state's writing."""
    sh.run("rm -f first runs")
    stamped = f'[ -e "$HOME/runs" ] || : >"$HOME/first"; echo >>"$HOME/runs"; {check}'
    sh.prove("check", f"t --jobs 1 {options} --check {shlex.quote(stamped)}")
    first, runs = (sh.folder / "first").stat(), (sh.folder / "runs").stat()
    return 1000 * (runs.st_mtime - first.st_mtime) / (runs.st_size - 1)


def against_bare(sh: Shell, name: str, check: str, allowed: Callable[[float], float], options: str) -> Row:
    def once() -> float:
        sh.run("rm -rf copy; cp -a d copy")
        return 1000 * sh.run(f"cd copy; {check}").seconds

    bare, ours = in_turn(lambda: median(once, 7), lambda: per_state(sh, check, options))
    most = allowed(bare)
    measured = f"{ours:.1f} ms, {ours / bare:.2f} times"
    return Row(f"one state, {name}", f"{bare:.1f} ms", measured, f"{most:.1f} ms", ours <= most)


def postgres_state(sh: Shell) -> Iterator[Row]:
    make_cluster(sh, "shared_buffers=1MB", "psql -qc 'create table t (i int); ' -c vacuum postgres")
    commits = "for i in $(seq 12); do psql -qc \"insert into t values ($i)\" postgres; echo $i; done"
    load = shlex.quote(f"{PG_START}; {commits}; pg_ctl -s -w -m immediate -D d stop")
    sh.run(f"cp -a base d; walcrash record --dir d -o t {PG_IGNORE} -- sh -ec {load}")
    check = (
        'cat "${WALCRASH_MARKS:-/dev/null}"; rm -f postmaster.pid; echo "select count(*) from t" |'
        "postgres --single -D . -c fsync=off -c exit_on_error=on postgres"
    )
    yield against_bare(sh, "PostgreSQL", check, lambda bare: 1.1 * bare, "--sector 4096")


def record_sqlite(sh: Shell, beside: str = ":") -> None:
    insert = "insert into t values (randomblob(3000)); "
    sh.run(
        f"rm -rf d; mkdir d; sqlite3 d/db 'create table t (b)'; {beside};"
        f"walcrash record --dir d -o t -- sqlite3 d/db 'pragma synchronous=extra; {insert * 4}'"
    )


def sqlite_state(sh: Shell) -> Iterator[Row]:
    def search(jobs: int) -> float:
        return sh.prove("check", f"t --jobs {jobs} --check {shlex.quote(SQLITE_CHECK)}").search_seconds

    record_sqlite(sh)
    small = median(lambda: per_state(sh, SQLITE_CHECK))
    yield against_bare(sh, "SQLite", SQLITE_CHECK, lambda bare: 1.5 * bare + 5, "")
    yield two_cores("SQLite's checker", search)
    record_sqlite(sh, "mkdir d/x; head -c 1G /dev/urandom | split -b 107375 -a 4 - d/x/")
    large = per_state(sh, SQLITE_CHECK)
    measured = f"{large:.1f} ms, {large / small:.2f} times"
    what = "one state, beside 1 GiB in 10,000 files"
    yield Row(what, f"{small:.1f} ms", measured, "1.2 times", large <= 1.2 * small)


def two_cores(name: str, search: Callable[[int], float]) -> Row:
    """By the time of the whole search, since two workers may repeat each other's runs."""
    one, two = in_turn(lambda: search(1), lambda: search(2))
    measured = f"{two:.2f} s, {one / two:.2f} times as fast"
    return Row(f"two cores, {name}", f"{one:.2f} s", measured, "1.8 times", one >= 1.8 * two)


def in_process(sh: Shell) -> Iterator[Row]:
    def search(points: int, jobs: int) -> tuple[int, float]:
        runs, seconds = sh.run(f"bench_loads listing 16 {points} {jobs}").output.split()
        return int(runs), float(seconds)

    def rate(points: int) -> float:
        runs, seconds = search(points, 1)
        return runs / seconds

    once, twice = in_turn(lambda: rate(1), lambda: rate(2))
    what = "in-process checker, one core"
    yield Row(what, "ALICE*: 40 states/s", f"{once:,.0f} runs/s", "100,000", once >= 100_000)
    yield Row("the same, with each state at two crash points", "", f"{twice:,.0f} runs/s", "", True)
    yield two_cores("in-process", lambda jobs: search(1, jobs)[1])


def proved_in(sh: Shell, what: str, baseline: str, limit: float, verb: str, arguments: str) -> Row:
    proof = sh.prove(verb, arguments)
    seconds = proof.whole.seconds
    measured = f"{proof.verdict} in {seconds:.2f} s, {proof.runs:,} runs"
    return Row(what, baseline, measured, f"{limit} s", proof.verdict == "proved" and seconds <= limit)


def postgres_commits(sh: Shell) -> Iterator[Row]:
    what = "`postgres --scenario commits`"
    yield proved_in(sh, what, "ALICE*: 2.2 CPU-hours", 2, "postgres", "--scenario commits")


def postgres_sql(sh: Shell) -> Iterator[Row]:
    for what, setup, sql, limit in (
        ("12 statements of DDL", "", DDL, 60),
        ("200 pgbench transactions", PGBENCH_SETUP, pgbench_transactions(200), 300),
    ):
        (sh.folder / "setup.sql").write_text(setup)
        (sh.folder / "work.sql").write_text(sql)
        proof = sh.prove("postgres", "--setup setup.sql --sql work.sql")
        seconds = proof.whole.seconds
        measured = f"{proof.verdict} in {seconds:.0f} s, {proof.runs:,} runs"
        met = proof.verdict == "covered" and seconds <= limit
        yield Row(f"`postgres --sql`, {what}", "", measured, f"{limit} s", met)


def recycling(sh: Shell) -> Iterator[Row]:
    for count, baseline, limit in ((64, "ALICE*: 322 CPU-seconds", 1), (1000, "", 30)):
        settings = f"--set recycle=batched --set concurrent=off --set segments={count}"
        yield proved_in(sh, f"batched recycling of {count}", baseline, limit, "verify", settings)


def sqlite_wal(sh: Shell) -> Iterator[Row]:
    def arguments(size: int) -> str:
        sh.run("rm -rf d; mkdir d; sqlite3 d/db 'pragma journal_mode=wal; create table t (b)'")
        observe = shlex.quote("sqlite3 db 'pragma integrity_check; select hex(sha3(b)) from t'")
        insert = f"pragma synchronous=full; insert into t values (randomblob({size})); select 1"
        return f"--dir d --ignore '*-shm' --time-limit 60 --observe {observe} -- sqlite3 d/db '{insert}'"

    yield proved_in(sh, "SQLite in WAL mode, 8 KB insert", "", 2, "run", arguments(8000))
    proof = sh.prove("run", arguments(64000))
    measured = f"{proof.verdict} in {proof.whole.seconds:.1f} s, {proof.runs:,} runs"
    yield Row("SQLite in WAL mode, 64 KB insert", "", f"{measured}. {' '.join(proof.scope)}", "", True)


def long_trace(sh: Shell) -> Iterator[Row]:
    def measure(calls: int) -> tuple[float, float]:
        sh.run("rm -rf d t; mkdir d; touch d/f; sync")
        check = shlex.quote('test "$WALCRASH_EXITED" = 0 || test "$(head -c 4096 f | wc -c)" = 4096')
        load = f"bench_loads pwrites d/f {calls} 2148 1000"
        proof = sh.prove("run", f"--dir d --check {check} -- {load}")
        if proof.verdict != "proved":
            raise RuntimeError(f"the trace of {calls} calls is {proof.verdict}")
        return proof.whole.seconds, proof.whole.peak_mib

    short, _ = measure(100_000)
    long, peak = measure(1_000_000)
    measured = f"{long:.1f} s, {long / short:.1f} times; {peak:.0f} MiB"
    met = long <= 12 * short and peak < 1024
    yield Row("a million calls, 2 GiB", f"a tenth: {short:.1f} s", measured, "12 times; 1 GiB", met)


def audit(sh: Shell) -> Iterator[Row]:
    def measure(calls: int) -> Run:
        load = f"bench_loads pwrites d/f {calls} 100 {calls * 2 // 3}"
        sh.run(f"rm -rf d t; mkdir d; walcrash record --dir d -o t -- {load}")
        return sh.run("walcrash audit t", (1,))

    short, long = measure(100_000), measure(1_000_000)
    measured = f"{long.seconds:.1f} s, {long.peak_mib:.0f} MiB"
    what = "`audit` of a million calls, a third in flight"
    yield Row(what, f"a tenth: {short.seconds:.2f} s", measured, "10 s", long.seconds <= 10)


def record_commits(sh: Shell, commits: int, sync: str) -> str:
    """Records appends to a log, and returns the arguments that check them."""
    load = f"for i in $(seq {commits}); do printf '%015d\\n' $i >>d/log; {sync}; echo $i; done"
    sh.run(f"rm -rf d t; mkdir d; : >d/log; walcrash record --dir d -o t -- sh -c {shlex.quote(load)}")
    return "t --jobs 1 --observe 'exec wc -l log'"


def ladder(sh: Shell) -> Iterator[Row]:
    fewer: dict[str, Proof] = {}
    for commits in (20, 200, 2000):
        arguments = record_commits(sh, commits, "sync d/log")
        for rung in ("plug", "edges"):
            proof = sh.prove("check", f"{arguments} --cover {rung} --time-limit 3600", (0,))
            what = f"`{rung}`, {commits:,} commits"
            measured = f"{proof.runs:,} runs, {proof.whole.cpu_seconds:.2f} s"
            if before := fewer.get(rung):
                runs, time = proof.runs / before.runs, proof.whole.cpu_seconds / before.whole.cpu_seconds
                measured += f": {runs:.1f} and {time:.1f} times"
                yield Row(what, "a tenth as many", measured, "12 times", max(runs, time) <= 12)
            else:
                yield Row(what, "", measured, "", True)
            fewer[rung] = proof


def first_finding(sh: Shell) -> Iterator[Row]:
    for commits in (20, 200, 2000):
        proof = sh.prove("check", record_commits(sh, commits, ":"), (1,))
        what = f"the first finding, {commits:,} commits without syncs"
        measured = f"{proof.runs} runs, {proof.whole.cpu_seconds:.2f} s"
        yield Row(what, "", measured, "30 runs", proof.runs <= 30)


TARGETS: dict[str, Callable[[Shell], Iterator[Row]]] = {
    target.__name__: target
    for target in (
        recording,
        pgbench,
        postgres_state,
        sqlite_state,
        in_process,
        postgres_commits,
        postgres_sql,
        recycling,
        sqlite_wal,
        long_trace,
        audit,
        ladder,
        first_finding,
    )
}
