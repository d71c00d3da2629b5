import base64
import os
import socket
import ssl
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme
from support.server import Server

from mindgauge.providers.route import BUNDLES

PASSWORD = "proxy-password"


@pytest.fixture(autouse=True)
def no_routes(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name in BUNDLES:
            monkeypatch.delenv(name)


@pytest.fixture
def private(tmp_path):
    """A server whose certificate comes from a private authority."""
    authority, server = trustme.CA(), Server()
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.url, server.pem = server.url.replace("http", "https"), str(tmp_path / "ca.pem")
    authority.cert_pem.write_to_path(server.pem)
    with server.serving():
        yield server


@pytest.fixture
def tunnel(private):
    """A proxy that wants a password, and joins each CONNECT to the private server."""

    def pour(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    class Proxy(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            wanted = "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode()
            allowed = self.headers["Proxy-Authorization"] == wanted
            self.send_response_only(200 if allowed else 407)
            self.end_headers()
            if allowed:
                with socket.create_connection(private.server_address) as far:
                    threading.Thread(target=pour, args=(self.connection, far), daemon=True).start()
                    pour(far, self.connection)

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        yield f"127.0.0.1:{proxy.server_port}"
        proxy.shutdown()


def test_an_unknown_authority_stops_at_once_and_says_what_to_set(line, private):
    reply = line.call("openai", None, base_url=private.url)
    assert "set SSL_CERT_FILE" in reply.detail == line.caller.stopped_by
    assert not private.calls


@pytest.mark.parametrize("variable", BUNDLES)
def test_a_private_authority_is_trusted_once_named(line, private, monkeypatch, variable):
    monkeypatch.setenv(variable, private.pem)
    assert line.call("openai", None, base_url=private.url).outcome == "ok"


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "http_proxy", "ALL_PROXY"])
def test_calls_go_through_the_proxy(line, server, other_server, monkeypatch, variable):
    monkeypatch.setenv(variable, other_server.url.removesuffix("/v1"))
    assert line.call("openai", None).outcome == "ok"
    assert [call.path for call in other_server.calls] == [f"{server.url}/chat/completions"]
    assert not server.calls


@pytest.mark.parametrize("exempt", ["127.0.0.1", "example.org, 127.0.0.0/8", "*"])
def test_no_proxy_is_heeded(line, other_server, monkeypatch, exempt):
    monkeypatch.setenv("HTTP_PROXY", other_server.url.removesuffix("/v1"))
    monkeypatch.setenv("NO_PROXY", exempt)
    assert (line.call("openai", "Hi").text, other_server.calls) == ("Hi", [])


def test_tls_is_tunnelled_and_the_proxys_password_is_never_shown(
    line, private, tunnel, monkeypatch
):
    monkeypatch.setenv("SSL_CERT_FILE", private.pem)
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:{PASSWORD}@{tunnel}")
    assert line.call("openai", None, base_url=private.url).outcome == "ok"
    assert "Proxy-Authorization" not in private.calls[0].headers
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:wrong-{PASSWORD}@{tunnel}")
    refused = line.call("openai", None, base_url=private.url)
    assert "through the proxy 127.0.0.1 (HTTP 407)" in line.caller.stopped_by
    assert PASSWORD not in repr(refused)


@pytest.mark.parametrize(
    ("variable", "value", "words"),
    [
        ("HTTPS_PROXY", "socks5://127.0.0.1:1080", "not an HTTP proxy"),
        ("REQUESTS_CA_BUNDLE", "gone.pem", "REQUESTS_CA_BUNDLE names gone.pem"),
    ],
)
def test_a_bad_route_is_bad_input(one_bot, private, monkeypatch, variable, value, words):
    monkeypatch.setenv(variable, value)
    one_bot.study["systems"][0]["base_url"] = private.url
    assert one_bot.run().refused(words)
