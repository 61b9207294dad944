"""Reach a Dask cluster, and wait for its work with progress and Interrupt."""

import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from fim_magics.errors import MiningError, brief, not_installed
from fim_magics.runtime.run import Run

_CONNECT_SECONDS = 5
_WORKERLESS_SECONDS = 60
_POLL_SECONDS = 0.1


class ClusterError(MiningError):
    """A fault of the cluster, and not of the data."""


@contextmanager
def connected(cluster: Any, data: Any = None) -> Iterator[Any]:
    """A client for `--cluster`, to work on some Dask `data`. One opened here is closed here."""
    try:
        from distributed import Client, futures_of
    except ImportError:
        raise not_installed("--cluster", '"dask[dataframe]" distributed') from None
    if isinstance(cluster, Client):
        if cluster.status != "running":
            raise MiningError(f"The client given to --cluster is {cluster.status}. Open a new one.")
        with cluster.as_current():
            yield cluster
        return
    address = getattr(cluster, "scheduler_address", cluster)
    if not isinstance(address, str) or not address.strip():
        raise MiningError(
            f"--cluster takes a Dask client or a scheduler's address, not {brief(cluster)}."
        )
    try:
        client = Client(cluster, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise MiningError(
            f"No Dask scheduler answers at {brief(address)}. Check the address, as in "
            "tcp://host:8786, and that the scheduler runs."
        ) from None
    with client:
        # Persisted data can be used only through the client that holds it.
        holders = (future.client for future in futures_of(data))
        same = (h for h in holders if h.scheduler.address == client.scheduler.address)
        with (chosen := next(same, client)).as_current():
            yield chosen


def computed(client: Any, tasks: list[Any], phase: str, run: Run) -> list[Any]:
    """The values of some delayed tasks. Whatever ends the wait early cancels them."""
    from distributed import KilledWorker, wait

    futures = client.compute(tasks)
    try:
        waiting, last_worker = set(futures), time.monotonic()
        while waiting:
            with suppress(TimeoutError):
                wait(waiting, _POLL_SECONDS)
            for future in waiting:
                if future.status in ("error", "cancelled"):
                    future.result()
            waiting = {future for future in waiting if future.status != "finished"}
            run.progress.report(phase, 1 - len(waiting) / len(futures))
            if not waiting or client.nthreads():
                last_worker = time.monotonic()
            elif time.monotonic() - last_worker > _WORKERLESS_SECONDS:
                raise ClusterError("The cluster has had no worker for a minute. Start some.")
        return list(client.gather(futures))
    except KilledWorker:
        raise ClusterError(
            "A task killed its workers, most likely for lack of memory. Give a smaller --memory."
        ) from None
    except ModuleNotFoundError as error:
        raise ClusterError(f"A worker lacks {error.name}. Install it on every worker.") from None
    except (OSError, CancelledError) as error:
        raise ClusterError(
            f"The cluster was lost ({brief(error)}). Reconnect, and mine again."
        ) from None
    finally:
        if client.status == "running":
            with suppress(OSError):
                client.cancel(futures)
