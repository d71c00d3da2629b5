"""Run a coroutine from code that is not async."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from typing import Any


def run_to_end(work: Coroutine[Any, Any, None]) -> None:
    """Run on a loop of our own, in another thread, since a notebook's thread already has one."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    with closing(loop), ThreadPoolExecutor(1) as thread:
        finished = thread.submit(loop.run_until_complete, task)
        try:
            while not wait([finished], timeout=0.2).done:  # Windows cannot interrupt a long wait.
                pass
        finally:
            loop.call_soon_threadsafe(task.cancel)
    error = finished.exception()
    while isinstance(error, BaseExceptionGroup):  # The first fault is the cause of the rest.
        error = error.exceptions[0]
    if error:
        raise error
