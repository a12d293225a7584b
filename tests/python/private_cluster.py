"""Prices on the cluster that certa starts, and meanwhile tries each of that cluster's ports as other users would.

test_distributed.py runs this script, and reads the JSON on its last line.
"""

import json
import os
import socket
import ssl
import sys
import tempfile
from pathlib import Path

import distributed
import psutil

import certa.distributed

TLS_ALERT = b"\x15"
findings = {}


def answers(address, tls):
    """Whether the server says anything but a refusal. A Dask node greets whomever it has let in."""
    try:
        with socket.create_connection(address, timeout=30) as plain:
            if tls is None:
                plain.sendall(b"GET /health HTTP/1.0\r\n\r\n")
                return plain.recv(1) not in (b"", TLS_ALERT)
            with tls.wrap_socket(plain) as encrypted:
                return encrypted.recv(1) != b""
    except (ssl.SSLError, ConnectionError):
        return False


def trusting(tls):
    """A stranger has no reason to verify the server."""
    tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    return tls


def listening_addresses(client):
    if sys.platform == "win32":
        # Wine does not say which process holds a port, so these are the ones that the cluster announces.
        workers = client.scheduler_info()["workers"]
        nodes = [client.scheduler.address, *workers, *(worker["nanny"] for worker in workers.values())]
        return [distributed.comm.get_address_host_port(node) for node in nodes]
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return [port.laddr for process in processes for port in process.net_connections() if port.status == "LISTEN"]


def try_every_port(*_):
    (client,) = distributed.Client._instances
    addresses = listening_addresses(client)
    callers = {
        "the cluster's key": client.security.get_connection_args("client")["ssl_context"],
        "another key": trusting(distributed.Security.temporary().get_connection_args("client")["ssl_context"]),
        "no key": trusting(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)),
        "no TLS": None,
    }
    findings["workers"] = len(client.nthreads())
    findings["hosts"] = [host for host, _ in addresses]
    findings["answers"] = {name: sum(answers(address, tls) for address in addresses) for name, tls in callers.items()}
    findings["folder_modes"] = [oct(path.stat().st_mode & 0o777) for path in Path(tempfile.gettempdir()).iterdir()]


if __name__ == "__main__":
    if sys.platform == "linux":
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])  # One core gives one worker.
    terms = {"spot": [100, 100], "strike": 100, "expiry": 1, "rate": 0.05, "volatility": 0.2}
    prices = certa.distributed.price(**terms, device="cpu", parts=1, progress=try_every_port)
    print(json.dumps(findings | {"values": prices.value.round(6).tolist()}))
