"""A request goes to the address that was judged, and its certificate is checked by name."""

import ssl
import subprocess

import httpx2
import pytest

from agents.connections import network


@pytest.fixture
def port(scripted, tmp_path, monkeypatch):
    """An HTTPS server on loopback, to which every name leads. Its certificate names notes.test."""
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=notes"
        " -addext subjectAltName=DNS:notes.test -keyout key.pem -out server.pem"
    )
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    scripted.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    scripted.tls.load_cert_chain(tmp_path / "server.pem", tmp_path / "key.pem")
    trusting = ssl.create_default_context(cafile=tmp_path / "server.pem")

    async def look_up(*arguments, **options):
        return [(0, 0, 0, "", ("127.0.0.1", 0))]

    monkeypatch.setattr(network, "tls_context", lambda: trusting)
    monkeypatch.setattr("anyio.getaddrinfo", look_up)
    return scripted.port


async def test_a_name_is_followed_only_within_the_servers_network(port, scripted):
    url = f"https://notes.test:{port}/v1/models"
    async with network.client_within("public", "private") as client:
        with pytest.raises(network.ForbiddenHost):
            await client.get(url)
    assert scripted.connections == []

    async with network.client_within(await network.network_of(url)) as client:
        assert (await client.get(url)).status_code == 200
    async with network.client_within("loopback") as client:
        with pytest.raises(httpx2.ConnectError, match="certificate"):
            await client.get(url.replace("notes", "other"))


def test_each_kind_of_network_is_told_apart():
    addresses = ["8.8.8.8", "10.0.0.1", "fd00::1", "::ffff:127.0.0.1", "::", "169.254.0.1"]
    kinds = ["public", "private", "private", "loopback", "loopback", "link_local"]
    assert [*map(network.kind_of, addresses)] == kinds
