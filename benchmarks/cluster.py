"""Measure what a Dask cluster adds to each call, with two worker processes on loopback.

Usage: python benchmarks/cluster.py (Linux; needs the `cluster` extra)
"""

import sys
import tempfile
import time
from pathlib import Path

from distributed import LocalCluster
from scripted_server import calls_served, measure, serving, write_study

CONVERSATIONS = 2500

if __name__ == "__main__":
    shape = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with serving() as url, LocalCluster(host="127.0.0.1", **shape) as cluster:
        for name, flags in (("Local", []), ("Cluster", ["--scheduler", cluster.scheduler_address])):
            with tempfile.TemporaryDirectory() as folder:
                write_study(Path(folder), url, CONVERSATIONS)
                command = [sys.executable, "-m", "mindgauge", "run", "study.yaml", *flags]
                started = time.perf_counter()
                cpu, _ = measure(command, Path(folder))
            calls, seconds = calls_served(url), time.perf_counter() - started
            each = f"{1000 * cpu / calls:.1f} ms of the run's CPU each"
            print(f"{name}: {calls / seconds:.0f} calls a second, {each}")
