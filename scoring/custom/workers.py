"""The worker processes of this process. They start with the first job, and end with it."""

import atexit
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from scoring.custom.functions import LOAD_SECONDS, SCRIPT, Failure, Job, Raised

USUAL = min(4, os.cpu_count() or 1)
# More are started when a job has waited this long, so that calls that hang hold up no others.
PATIENCE_SECONDS = 0.5
MOST = 8

_SECRETS = ("LABBOARD_", "DATABASE_URL", "PG")
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class _Crash(Failure):
    """It may be due to what the worker did before, so a fresh one may not crash."""


class _Worker:
    def __init__(self) -> None:
        environment = {k: v for k, v in os.environ.items() if not k.startswith(_SECRETS)}
        # With -P and another directory, no file among students' hand-ins can be imported.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "scoring.custom.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=Path(sys.executable).anchor,
            # The hash seed orders sets of words, and with that the terms of a sum.
            env=environment | _ONE_THREAD | {"PYTHONHASHSEED": "0"},
            start_new_session=True,
        )
        self.is_fresh = True

    def run(self, job: Job) -> list[float | Raised]:
        assert self.process.stdin and self.process.stdout
        limits = job.function.limits
        calls = 1 if job.draws is None else len(job.draws[0])
        # The worker times each call itself. This is for one that has been stopped.
        backstop = threading.Timer(2 * LOAD_SECONDS + calls * limits.seconds, self.kill)
        backstop.daemon = True
        backstop.start()
        try:
            pickle.dump(job, self.process.stdin)
            self.process.stdin.flush()
            results: list[float | Raised] = pickle.load(self.process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise self._cause_of_death(limits.seconds) from None
        finally:
            backstop.cancel()
        for result in results:
            if isinstance(result, Raised) and result.kind == "memory":
                room = f"{limits.gigabytes:g} GB (score_memory_gb)"
                raise _Crash(f"It needs more than {room}. {result.description}")
        return results

    def kill(self) -> None:
        """With whatever a script has started."""
        if self.process.returncode is None:
            with suppress(OSError):
                if sys.platform == "win32":
                    self.process.kill()
                else:
                    os.killpg(self.process.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self.process:
            pass  # Leaving the block closes the pipes, and waits.

    def _cause_of_death(self, seconds: float) -> Failure:
        assert self.process.stderr
        self.kill()
        last_words = self.process.stderr.read(10_000).decode(errors="replace")
        line = re.search(rf'File "{SCRIPT}", line (\d+) in (\S+)', last_words)
        where = f" ({SCRIPT}, line {line[1]})" if line else ""
        if not last_words.startswith("Timeout"):
            return _Crash(f"Its process crashed{where}, with exit code {self.process.wait()}.")
        if line and line[2] == "<module>":
            return Failure(f"Loading it took more than {LOAD_SECONDS} s{where}.")
        return Failure(f"It took more than {seconds:g} s (score_seconds){where}.")


class _Pool:
    def __init__(self) -> None:
        self._idle: list[_Worker] = []
        self._running: set[_Worker] = set()
        self._changed = threading.Condition()

    def run(self, job: Job) -> list[float | Raised]:
        """A result for each call. Raises `Failure` for a hang or a crash."""
        while True:
            worker = self._take()
            try:
                results = worker.run(job)
            except BaseException as error:
                self._drop(worker)
                if worker.is_fresh or not isinstance(error, _Crash):
                    raise
            else:
                self._give_back(worker)
                return results

    def close(self) -> None:
        with self._changed:
            for worker in self._running:
                worker.kill()
            while self._idle:
                self._drop(self._idle.pop())

    def _take(self) -> _Worker:
        with self._changed:
            self._changed.wait_for(lambda: self._can_serve(USUAL), PATIENCE_SECONDS)
            self._changed.wait_for(lambda: self._can_serve(MOST))
            if self._idle:
                return self._idle.pop()
            try:
                worker = _Worker()
            except OSError as error:
                raise Failure(f"No process could be started for it: {error}.") from None
            self._running.add(worker)
            return worker

    def _can_serve(self, most: int) -> bool:
        return bool(self._idle) or len(self._running) < most

    def _give_back(self, worker: _Worker) -> None:
        worker.is_fresh = False
        with self._changed:
            if len(self._idle) < USUAL:
                self._idle.append(worker)
                self._changed.notify_all()
                return
        self._drop(worker)

    def _drop(self, worker: _Worker) -> None:
        worker.close()
        with self._changed:
            self._running.discard(worker)
            self._changed.notify_all()


_POOL = _Pool()
atexit.register(_POOL.close)
run = _POOL.run
