"""Keeps each test in a folder of its own, with its own journal and without any framework's tracing."""

import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

os.environ.update(
    LANGSMITH_TRACING="false",
    LANGCHAIN_TRACING_V2="false",
    OPENAI_AGENTS_DISABLE_TRACING="1",
    OTEL_SDK_DISABLED="true",
    NO_PROXY="localhost,127.0.0.1",
    no_proxy="localhost,127.0.0.1",
)


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    (desk := tmp_path / "desk").mkdir()
    monkeypatch.chdir(desk)
    monkeypatch.setenv("PLANHOST_STATE_DIR", str(tmp_path / "state"))
    return desk


@pytest.fixture
def site():
    """A server on loopback, which notes the paths that it is asked for."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.paths.append(self.path)
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.paths = f"http://127.0.0.1:{server.server_port}", []
        server.wildcard = f"http://*.localhost:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
