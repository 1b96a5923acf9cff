"""Replicas and retries, against servers that answer as they are told."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
import stridewise
from stridewise.v1 import service_pb2

TEXT = "return ()"
BUSY = (grpc.StatusCode.RESOURCE_EXHAUSTED, [("grpc-retry-pushback-ms", "1")])
FULL = (grpc.StatusCode.RESOURCE_EXHAUSTED, [])
AWAY = (grpc.StatusCode.UNAVAILABLE, [])
DROPPED = (grpc.StatusCode.CANCELLED, [])


class Scripted:
    """Refuses as `script` says, and then answers. `ids` are those of the calls that it got."""

    def __init__(self, script, port=0):
        self.script, self.ids = list(script), []
        self.on_call = lambda server: None
        serialize = {"response_serializer": lambda message: message.SerializeToString()}
        methods = {
            "Plan": grpc.unary_unary_rpc_method_handler(self.plan, **serialize),
            "RunStream": grpc.stream_stream_rpc_method_handler(self.run, **serialize),
        }
        service = grpc.method_handlers_generic_handler("stridewise.v1.StridewiseService", methods)
        self.server = grpc.server(ThreadPoolExecutor(2), [service])
        self.port = self.server.add_insecure_port(f"127.0.0.1:{port}")
        self.address = f"127.0.0.1:{self.port}"
        self.server.start()

    def next_step(self, context):
        self.ids.append(dict(context.invocation_metadata())["x-request-id"])
        self.on_call(self)
        step = self.script.pop(0) if self.script else None
        trailers = step[1] if isinstance(step, tuple) else []
        context.set_trailing_metadata([("x-request-id", self.ids[-1]), *trailers])
        if isinstance(step, tuple):
            context.abort(step[0], "refused")
        return step

    def plan(self, _, context):
        self.next_step(context)
        return service_pb2.PlanResponse(placement=self.address)

    def run(self, requests, context):
        self.messages = len(list(requests))
        error = self.next_step(context)
        kind = {"error": error} if error else {"result": service_pb2.RunResponse()}
        yield service_pb2.RunStreamResponse(**kind)

    def stop(self):
        self.server.stop(None).wait()


@pytest.fixture
def scripted():
    with contextlib.ExitStack() as stack:

        def start(*script, port=0):
            server = Scripted(script, port)
            stack.callback(server.stop)
            return server

        yield start


def test_retries_a_busy_or_absent_server_under_one_id(scripted):
    server = scripted(BUSY, AWAY, DROPPED, service_pb2.Error(code=8, retry_seconds=0.001))
    assert stridewise.Client(server.address).run(TEXT, {"x": [1.0]}) == []
    assert server.ids == [server.ids[0]] * 5
    assert server.messages == 2  # The tensor is sent again.


@pytest.mark.parametrize("refusal", [FULL, service_pb2.Error(code=8, message="refused")])
def test_a_limit_is_not_retried_and_names_the_request(scripted, refusal):
    server = scripted(refusal)
    with pytest.raises(stridewise.ResourceExhaustedError, match="refused") as raised:
        stridewise.Client(server.address).run(TEXT)
    assert server.ids == [raised.value.request_id]


@pytest.mark.parametrize(("retry_seconds", "timeout"), [(0, None), (0.2, None), (1000, 30)])
def test_gives_up_with_the_servers_reason(scripted, retry_seconds, timeout):
    server = scripted((BUSY[0], [("grpc-retry-pushback-ms", "60000")]))
    with pytest.raises(stridewise.ResourceExhaustedError) as raised:
        stridewise.Client(server.address, retry_seconds=retry_seconds).plan(TEXT, timeout=timeout)
    assert (raised.value.retry_seconds, len(server.ids)) == (60, 1)


def test_takes_replicas_in_turn_and_passes_over_a_dead_one(scripted):
    a, b = scripted(), scripted()
    client = stridewise.Client(f"{a.address}, {b.address}", retry_seconds=0)
    assert sorted(client.plan(TEXT).placement for _ in range(4)) == sorted(
        [a.address, b.address] * 2
    )
    a.stop()
    assert {client.plan(TEXT).placement for _ in range(4)} == {b.address}


def test_a_first_call_whose_replica_dies_goes_to_another_of_the_same_name(scripted):
    servers = [scripted(), scripted()]
    stopped = []

    def die_once(server):
        if not stopped:
            stopped.append(server)
            server.server.stop(None)

    for server in servers:
        server.on_call = die_once
    client = stridewise.Client(f"ipv4:{servers[0].address},{servers[1].address}")
    survivor = client.plan(TEXT).placement
    assert {survivor, stopped[0].address} == {server.address for server in servers}


def test_waits_only_for_a_server_that_it_has_reached(scripted, monkeypatch):
    server = scripted()
    client = stridewise.Client(server.address)
    client.plan(TEXT)
    server.stop()
    restarted = []
    sleep = stridewise.connection.time.sleep

    def pause(seconds):
        restarted[:] = restarted or [scripted(port=server.port)]
        sleep(seconds)

    monkeypatch.setattr(stridewise.connection.time, "sleep", pause)
    with pytest.raises(stridewise.UnavailableError):
        stridewise.Client(server.address).plan(TEXT)
    assert not restarted
    assert client.plan(TEXT).placement == server.address
