"""Readers for a child process to run, each of which fails in its own way."""

import os
import signal
import socket


def crash(data):
    os.kill(os.getpid(), signal.SIGSEGV)


def swell(data):
    return len(bytearray(2**31))


def hang(data):
    """Tells the port in `data` that it has begun, on a connection that lasts until its death."""
    with socket.create_connection(("127.0.0.1", int(data))):
        signal.pause()
