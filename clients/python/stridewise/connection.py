"""Channels to a server's replicas, and the retries of calls that hold no state there."""

from __future__ import annotations

import itertools
import random
import re
import threading
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import grpc

from stridewise.errors import Error, InvalidArgumentError, UnavailableError, error_for
from stridewise.security import Pems, Security, system_roots

T = TypeVar("T")

_FIRST_PAUSE = 0.05
_LONGEST_PAUSE = 2.0
_LOOK_SECONDS = 0.5
# These schemes have their own use for commas.
_ONE_TARGET = re.compile(r"(unix|unix-abstract|ipv4|ipv6):|\w+://")
_OPTIONS = (
    ("grpc.max_receive_message_length", 65 << 20),
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    # Else a new client would inherit the failures and the pauses of an earlier one.
    ("grpc.use_local_subchannel_pool", 1),
)
_PUBLIC_OPTIONS = (
    ("grpc.max_reconnect_backoff_ms", 2000),
    # Pings find a server whose machine has vanished in the middle of a long call.
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.http2.max_pings_without_data", 0),
)
# A private server is there within moments, and is never behind a proxy.
_PRIVATE_OPTIONS = (
    ("grpc.min_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 200),
    ("grpc.enable_http_proxy", 0),
)


@dataclass(frozen=True)
class Attempt:
    channel: grpc.Channel
    timeout: float | None
    metadata: tuple[tuple[str, str], ...]


class Connection:
    """It may be shared among threads. A private server that is gone does not come back."""

    def __init__(
        self, address: str, security: Security, retry_seconds: float, is_private: bool
    ) -> None:
        targets = [address] if _ONE_TARGET.match(address) else address.split(",")
        self._targets = [target.strip() for target in targets]
        if not all(self._targets):
            raise error_for("INVALID_ARGUMENT", f"the address {address!r} has an empty part")
        self._security = security
        self._retry_seconds = retry_seconds
        self._is_private = is_private
        self._was_reached = False
        self._turns = itertools.count(random.SystemRandom().randrange(len(targets)))
        self._lock = threading.Lock()  # For all that follows.
        self._is_closed = False
        self._token = security.read_token()
        self._pems = security.read_pems()
        self._channels = self._open(self._pems)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for channel in self._channels:
                channel.close()

    def wait_until_ready(self, seconds: float) -> bool:
        try:
            grpc.channel_ready_future(self._channels[0]).result(seconds)
        except grpc.FutureTimeoutError:
            return False
        return True

    def call(self, attempt: Callable[[Attempt], T], timeout: float | None) -> T:
        """Tries the replicas in turn, and pauses each time that all have failed."""
        request_id = uuid.uuid4().hex
        deadline = None if timeout is None else time.monotonic() + timeout
        give_up = None
        pause = _FIRST_PAUSE
        first = next(self._turns)
        while True:
            errors = []
            for turn in range(first, first + len(self._targets)):
                try:
                    answer = attempt(self._attempt(turn, deadline, request_id))
                except Error as error:
                    # A server that is shutting down cancels the calls that it has not begun.
                    is_cancelled = error.code == "CANCELLED" and not self._is_closed
                    is_away = is_cancelled or isinstance(error, UnavailableError)
                    self._was_reached |= is_cancelled or bool(error.request_id)
                    error.request_id = error.request_id or request_id
                    if not is_away and error.retry_seconds is None:
                        raise
                    errors.append(error)
                else:
                    self._was_reached = True
                    return answer
            busy = [error for error in errors if error.retry_seconds is not None]
            wait = min((error.retry_seconds or 0 for error in busy), default=0)
            wait += pause * random.SystemRandom().uniform(0.5, 1)
            now = time.monotonic()
            give_up = give_up or min(now + self._retry_seconds, deadline or float("inf"))
            if not (busy or self._may_return()) or now + wait >= give_up:
                raise (busy or errors)[-1]
            time.sleep(wait)
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _may_return(self) -> bool:
        """A first call may have lost its replica while others of the same name are up."""
        return not self._is_private and (self._was_reached or self.wait_until_ready(_LOOK_SECONDS))

    def _attempt(self, turn: int, deadline: float | None, request_id: str) -> Attempt:
        with self._lock:
            if self._is_closed:
                raise ValueError("the client is closed")
            self._reload()
            metadata = [("x-request-id", request_id)]
            if self._token:
                metadata.append(("authorization", f"Bearer {self._token}"))
            timeout = None if deadline is None else deadline - time.monotonic()
            return Attempt(self._channels[turn % len(self._channels)], timeout, tuple(metadata))

    def _reload(self) -> None:
        """Files that are missing or half written leave the last good ones in force."""
        try:
            self._token = self._security.read_token()
            if (pems := self._security.read_pems()) != self._pems:
                # The old channels end with the last call that holds them.
                self._channels, self._pems = self._open(pems), pems
        except InvalidArgumentError:
            pass

    def _open(self, pems: Pems | None) -> list[grpc.Channel]:
        options = _OPTIONS + (_PRIVATE_OPTIONS if self._is_private else _PUBLIC_OPTIONS)
        if pems is None:
            return [grpc.insecure_channel(target, options) for target in self._targets]
        self._security.check_pems()
        credentials = grpc.ssl_channel_credentials(
            pems.roots or system_roots(), pems.key, pems.chain
        )
        return [grpc.secure_channel(target, credentials, options) for target in self._targets]
