"""Drives `planhost serve` with the official client, in the current folder. The argument is its mode."""

import asyncio
import os
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters

MODE = sys.argv[1]
SCRATCH = Path("scratch")


def adding(output):
    return {
        "steps": [
            {"id": "add", "action": "math.add", "args": {"a": 2, "b": 3}},
            {"id": "double", "action": "math.multiply", "args": {"a": f"ref:add.{output}", "b": 2}},
        ]
    }


async def lists_and_checks(client):
    assert client.protocol_version == {"legacy": "2025-11-25", "auto": "2026-07-28"}[MODE]
    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert {"run_plan", "check_plan", "list_actions"} < set(tools)
    assert tools["math_add"].annotations.read_only_hint
    actions = (await client.call_tool("list_actions")).structured_content["actions"]
    assert "math.add" in [action["name"] for action in actions]

    good = await client.call_tool("check_plan", {"plan": adding("result")})
    assert good.structured_content["status"] == "ok"
    bad = await client.call_tool("check_plan", {"plan": adding("sum")})
    assert bad.is_error
    assert bad.structured_content["diagnostics"][0]["candidates"] == ["result"]


async def runs_with_progress(client):
    told = []

    async def note(progress, total, _message):
        told.append((progress, total))

    result = await client.call_tool("run_plan", {"plan": adding("result")}, progress_callback=note)
    assert result.structured_content["outputs"] == {"result": 10}
    await until(lambda: len(told) == 3)
    assert told == [(0, 2), (1, 2), (2, 2)]
    direct = await client.call_tool("math_add", {"a": 1, "b": 1})
    assert direct.structured_content == {"result": 2}


async def cancels(client):
    plan = [
        {"id": "temp", "action": "fs.temp_dir", "args": {"parent": "scratch"}},
        {"action": "core.sleep", "args": {"ms": 3_000_000}, "after": ["temp"]},
    ]
    running = asyncio.create_task(client.call_tool("run_plan", {"plan": plan}))
    await until(lambda: any(SCRATCH.iterdir()))
    running.cancel()
    await until(lambda: not any(SCRATCH.iterdir()))


async def until(condition):
    while not condition():
        await asyncio.sleep(0.01)


async def main():
    flags = ["--expose-actions", "--allow-write", "scratch", "--timeout-ms", "3600000"]
    server = StdioServerParameters(command="planhost", args=["serve", *flags], env=dict(os.environ))
    async with Client(server, mode=MODE) as client:
        await lists_and_checks(client)
        await runs_with_progress(client)
        await cancels(client)


SCRATCH.mkdir()
asyncio.run(asyncio.wait_for(main(), timeout=300))
