import socket
from unittest.mock import Mock

import pytest
from twisted.internet.error import ConnectionLost
from twisted.internet.protocol import Protocol

from stopproject.server import EagerTransport
from tests.support.waiting import PATIENCE


@pytest.fixture
def ends():
    """A transport whose reactor never turns, and the client's socket."""
    ours, theirs = socket.socketpair()
    theirs.settimeout(PATIENCE)
    with ours, theirs:
        yield EagerTransport(ours, Protocol(), ("127.0.0.1", 0), None, 0, Mock()), theirs


def test_a_small_write_is_sent_without_the_event_loop(ends):
    transport, client = ends

    transport.write(b"a")
    transport.writeSequence(iter([b"b", b"c"]))

    assert client.recv(10) == b"abc"
    transport.reactor.addWriter.assert_not_called()


def test_no_write_overtakes_what_the_socket_would_not_take(ends):
    transport, client = ends
    transport.registerProducer(producer := Mock(), streaming=True)
    sent, received = bytearray(bytes(range(251)) * 4000), bytearray()

    transport.write(bytes(sent))
    producer.pauseProducing.assert_called()
    for mark in (b"first", b"second"):
        received += client.recv(len(sent))  # Now the socket has room.
        transport.write(mark)
        sent += mark
        transport.doWrite()
    while len(received) < len(sent):
        received += client.recv(len(sent))
        transport.doWrite()

    assert received == sent
    producer.resumeProducing.assert_called()


def test_a_client_that_has_left_is_twisteds_to_notice(ends):
    transport, client = ends
    client.close()

    transport.write(b"a")

    assert isinstance(transport.doWrite(), ConnectionLost)
