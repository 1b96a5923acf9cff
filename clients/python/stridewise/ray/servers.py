"""The server that a task talks to."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from stridewise.client import Client
from stridewise.errors import Error, UnavailableError, error_for


@dataclass(frozen=True)
class Server:
    """The service at `address`, or else one of the worker's own, with this budget."""

    address: str | None
    memory: int | str
    threads: int


# A worker runs one task at a time. It keeps its server, and what that has compiled.
_clients: dict[Server, Client] = {}


@contextlib.contextmanager
def client_of(server: Server) -> Iterator[Client]:
    if server not in _clients:
        _close()
        flags = {"memory": server.memory, "threads": server.threads}
        _clients[server] = Client(server.address, serve=None if server.address else flags)
    try:
        yield _clients[server]
    except UnavailableError:
        _close()
        raise
    except Error as error:
        if error.retry_seconds is None:
            raise
        # Ray runs the task again. The service was only busy.
        raise error_for("UNAVAILABLE", error.message, error.request_id) from error


def _close() -> None:
    while _clients:
        _clients.popitem()[1].close()
