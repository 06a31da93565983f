"""Tasks on a Dask client, as standard futures.

Dask's own executor will not do: if a worker dies just as its result is fetched, that executor takes the result
for an error and fails (seen in distributed 2026.11). So its client is used in its place.
"""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any


class DaskExecutor(Executor):
    def __init__(self, client: Any, options: dict[str, Any]) -> None:
        self.client, self.options = client, {**options, "pure": False}

    @classmethod
    def behind(cls, executor: Any) -> DaskExecutor | None:
        """Return one for a Dask client or for the executor that it gives, and None for anything else."""
        client = getattr(executor, "_client", executor)
        if not hasattr(client, "get_executor"):
            return None
        return cls(client, getattr(executor, "_kwargs", {}))

    @property
    def num_workers(self) -> int:
        return int(sum(self.client.nthreads().values()))

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        import asyncio

        async def result(future: Any) -> Any:
            return await future

        future = self.client.submit(function, *arguments, **keywords, **self.options)
        return asyncio.run_coroutine_threadsafe(result(future), self.client.loop.asyncio_loop)
