"""Runs a command, and measures it together with its child processes. Linux only."""

import contextlib
import os
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
MOST_SECONDS = 3 * 3600
NO_TELEMETRY = {
    "LANGSMITH_TRACING": "false",
    "ANONYMIZED_TELEMETRY": "False",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "CRAWL4AI_TELEMETRY": "0",
    "HF_HUB_OFFLINE": "1",
    "DO_NOT_TRACK": "1",
}


@dataclass
class Figures:
    lines: int
    wall: float
    cpu: float
    megabytes: float


@contextlib.contextmanager
def serving(*arguments):
    """The URLs of the sites that serve.py makes of these arguments."""
    command = [sys.executable, HERE / "serve.py", *map(str, arguments)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        yield [f"http://127.0.0.1:{port}/" for port in server.stdout.readline().split()]


def resident_megabytes(pid):
    """Summed over the process's descendants, so shared libraries count once for each."""
    try:
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
        children = [
            child
            for file in Path(f"/proc/{pid}/task").glob("*/children")
            for child in file.read_text().split()
        ]
    except OSError:
        return 0.0
    return own + sum(map(resident_megabytes, children))


def measure(*command, repeat=1):
    """The run with the median wall time. A command prints a line for each document."""
    runs = sorted((_measure_once(list(map(str, command))) for _ in range(repeat)), key=lambda run: run.wall)
    return runs[len(runs) // 2]


def _measure_once(command):
    peak, done = [0.0], threading.Event()
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=errors, env=os.environ | NO_TELEMETRY)

        def watch():
            while not done.wait(0.05) and time.perf_counter() - started < MOST_SECONDS:
                peak[0] = max(peak[0], resident_megabytes(process.pid))
            process.kill()

        threading.Thread(target=watch, daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        done.set()
        errors.seek(0)
        complaints = errors.read().decode(errors="replace")
        if process.returncode not in (0, 1) or (process.returncode and "Traceback" in complaints):
            raise SystemExit(f"{' '.join(command[:4])} failed:\n{complaints[-2000:]}")
        output.seek(0)
        return Figures(sum(1 for _ in output), wall, usage.ru_utime + usage.ru_stime, peak[0])


def table(title, rows):
    """Print each contender's figures, and its wall time as a multiple of the first one's."""
    print(f"\n{title}\n{'':<34}{'documents':>10}{'wall s':>9}{'CPU s':>9}{'peak MB':>9}{'wall ratio':>12}")
    base = next(iter(rows.values())).wall
    for name, run in rows.items():
        figures = (
            f"{run.lines:>10,}{run.wall:>9.2f}{run.cpu:>9.2f}{run.megabytes:>9.0f}{run.wall / base:>12.2f}"
        )
        print(f"{name:<34}{figures}", flush=True)
