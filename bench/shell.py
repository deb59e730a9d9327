"""Runs and times shell commands in a scratch folder."""

import json
import os
import pwd
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    output: str


@dataclass(frozen=True)
class Proof:
    verdict: str
    runs: int
    search_seconds: float
    scope: list[str]
    whole: Run


class Shell:
    """As root it runs everything as `nobody`, since PostgreSQL refuses root."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._user = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
        if self._user:
            os.chown(folder, self._user.pw_uid, self._user.pw_gid)
        # Copies, because that user may be unable to reach the build.
        (folder / "bin").mkdir()
        for program in ("walcrash", "bench_loads"):
            shutil.copy(shutil.which(program) or program, folder / "bin")
        servers = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
        path = ":".join([str(folder / "bin"), *map(str, servers[-1:]), os.environ["PATH"]])
        self._environment = {"PATH": path, "HOME": str(folder), "PGHOST": str(folder)}

    def run(self, script: str, statuses: tuple[int, ...] = (0,)) -> Run:
        log = self.folder / "log"
        with log.open("w") as output:
            start = time.perf_counter()
            process = subprocess.Popen(
                ["sh", "-ec", script],
                cwd=self.folder,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                user=self._user.pw_uid if self._user else None,
                group=self._user.pw_gid if self._user else None,
                extra_groups=[] if self._user else None,
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        text = log.read_text(errors="replace")
        if process.returncode not in statuses:
            raise RuntimeError(f"`{script}` exited with {process.returncode}:\n{text[-2000:]}")
        return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, text)

    def prove(self, verb: str, arguments: str, statuses: tuple[int, ...] = (0, 3)) -> Proof:
        """Unless `statuses` allows it, a violation is an error."""
        whole = self.run(f"walcrash {verb} --json report.json {arguments}", statuses)
        report = json.loads((self.folder / "report.json").read_text())
        results = report["results"]
        scope = results[0]["scope"]
        return Proof(
            report["verdict"],
            sum(result["checker_runs"] for result in results),
            sum(result["seconds"] for result in results),
            scope["limits"] + scope["notes"],
            whole,
        )


def median(measure: Callable[[], float], repeats: int = 3) -> float:
    return statistics.median(measure() for _ in range(repeats))


def in_turn(*measures: Callable[[], float]) -> list[float]:
    """The median of five of each. They take turns, so that the machine's moods hit all alike."""
    rounds = [[measure() for measure in measures] for _ in range(5)]
    return [statistics.median(column) for column in zip(*rounds)]
