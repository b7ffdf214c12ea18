"""Keeps each test in a folder of its own, with its own journal and without any framework's tracing."""

import os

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
