"""Starts a Dask cluster on this host that only its owner can use.

Whoever reaches a Dask node can run code as its owner, and a port on loopback is open to every user of
the host. So each node demands a TLS certificate that is made for this cluster and given only to its
own processes. Dask's HTTP servers have no authentication, so none is started.
"""

import logging
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from certa._arguments import optional_module

distributed: Any = optional_module("distributed", "distributed")
dask: Any = optional_module("dask", "distributed")


class _WithoutHttp:
    def start_http_server(self, *arguments: object, **options: object) -> None:
        """Replaces the method with which a node serves its dashboard, logs and metrics."""


class _Scheduler(_WithoutHttp, distributed.Scheduler):  # type: ignore[misc]
    pass


class _Worker(_WithoutHttp, distributed.Worker):  # type: ignore[misc]
    pass


@contextmanager
def _private_folder() -> Iterator[str]:
    """Yields a new scratch folder for the nodes.

    Dask's default folder has a fixed name that another user can create first, and Dask imports code from it.
    """
    with tempfile.TemporaryDirectory(prefix="certa-dask-", dir=dask.config.get("temporary-directory", None)) as name:
        folder = os.path.abspath(name)
        try:
            yield folder
        finally:
            # Dask leaves entries on the import path, and anyone could make a folder of that name once it is gone.
            sys.path[:] = [entry for entry in sys.path if not str(entry).startswith(folder + os.sep)]


@contextmanager
def local_client(workers: int) -> Iterator[Any]:
    """Starts a cluster of single-threaded worker processes, yields its client, and shuts it down."""
    optional_module("cryptography", "distributed")
    security = distributed.Security.temporary()
    with _private_folder() as folder:
        node = {"host": "127.0.0.1", "protocol": "tls://", "security": security, "local_directory": folder}
        scheduler = {"cls": _Scheduler, "options": node | {"port": 0, "dashboard": False}}
        worker_options = {
            "worker_class": _Worker,
            "nthreads": 1,
            "memory_limit": distributed.system.MEMORY_LIMIT // workers,
            "silence_logs": logging.WARNING,
        }
        nanny = {"cls": distributed.Nanny, "options": node | worker_options}
        with (
            distributed.SpecCluster(
                dict.fromkeys(range(workers), nanny), scheduler, security=security, silence_logs=logging.WARNING
            ) as cluster,
            distributed.Client(cluster, set_as_default=False) as client,
        ):
            yield client
