"""Make calls on a Dask cluster's workers.

A shard is one try of one call. Limits, retries, the budget and the store stay with the run, so
they hold for the cluster as a whole, and a lost worker takes only its calls in flight with it.
"""

import asyncio
import logging
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from distributed import Client, Future

from mindgauge.errors import InputError, count
from mindgauge.pipeline import worker
from mindgauge.pipeline.worker import Brief
from mindgauge.providers.base import Fault, Provider, Reach, Request
from mindgauge.providers.settings import Model
from mindgauge.records import Reply

log = logging.getLogger(__name__)

PATIENCE = 30  # Seconds to wait for a scheduler, or for a worker where there is none.
LOOK_EVERY = 2  # Seconds between counts of the workers, while a call is out.


@contextmanager
def on_cluster(address: str, models: Sequence[Model], reach: Reach) -> Iterator[list[Provider]]:
    """Yield a provider for each model, once every worker has shown that it can reach them all."""
    brief = Brief(models, reach)
    # Dask logs a lost connection as a traceback. We say what it means for the run.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=PATIENCE / 3, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address} ({error}). Start one with "
            "`dask scheduler`, and give its address like tcp://127.0.0.1:8786."
        ) from None
    with client:
        _check_workers(client, brief)
        try:
            cluster = _Cluster(client, brief)
            yield [_Remote(cluster, at) for at in range(len(models))]
        finally:
            with suppress(OSError, TimeoutError, RuntimeError):
                if client.status == "running":
                    client.run(worker.release, brief.run, on_error="ignore")


def _check_workers(client: Client, brief: Brief) -> None:
    try:
        client.wait_for_workers(1, timeout=PATIENCE)
    except TimeoutError:
        raise InputError(
            f"The scheduler has no workers. Start some: dask worker {client.scheduler.address}"
        ) from None
    workers = list(client.nthreads())
    log.info(f"Making {count(len(workers), 'worker')} ready.")
    for name, result in client.run(worker.installed, on_error="return").items():
        if result != brief.version:
            raise InputError(f"The worker {name} lacks mindgauge {brief.version}. Install it.")
    checks = [
        client.submit(worker.check, brief, workers=[each], allow_other_workers=True, pure=False)
        for each in workers
    ]
    for name, problem in zip(workers, client.gather(checks), strict=True):
        if problem:
            raise InputError(f"On the worker {name}, {problem}")


class _Cluster:
    def __init__(self, client: Client, brief: Brief) -> None:
        self._client, self._brief = client, brief
        self._counted_at = self._manned_at = time.monotonic()

    async def attempt(self, at: int, request: Request) -> Reply | Fault:
        try:
            return await self._submit(at, request)
        except Exception as error:  # Dask has many ways to say that a process has gone.
            if self._client.status == "running":
                return Fault("retry", f"The cluster lost the call ({type(error).__name__}).")
            return Fault("stop", "The scheduler has gone. Start it, then run again.")

    async def _submit(self, at: int, request: Request) -> Reply | Fault:
        client, key = self._client, f"call-{uuid.uuid4().hex}"
        task = client.submit(worker.attempt, self._brief, at, request, key=key)
        outcome = asyncio.wrap_future(
            asyncio.run_coroutine_threadsafe(_result(client, task), client.loop.asyncio_loop)
        )
        try:
            while not (await asyncio.wait([outcome], timeout=LOOK_EVERY))[0]:
                if not await self._is_manned():
                    return Fault("stop", "The cluster has no workers. Start some, then run again.")
            return outcome.result()
        finally:
            outcome.cancel()
            task.release()

    async def _is_manned(self) -> bool:
        if time.monotonic() - self._counted_at >= LOOK_EVERY:
            self._counted_at = time.monotonic()
            if await asyncio.to_thread(self._client.nthreads):
                self._manned_at = time.monotonic()
        return self._counted_at - self._manned_at < PATIENCE


async def _result(client: Client, task: Future) -> Reply | Fault:
    # Cancelling a gather that is still waiting leaves a traceback in the log, so it is shielded.
    result: Reply | Fault = await asyncio.shield(client.gather(task, asynchronous=True))
    return result


@dataclass(frozen=True, slots=True)
class _Remote:
    cluster: _Cluster
    at: int

    async def attempt(self, request: Request) -> Reply | Fault:
        return await self.cluster.attempt(self.at, request)

    async def close(self) -> None:
        """The workers' own providers are closed when the cluster is left."""
