"""Calls one tool with the official client: URL TOOL ARGUMENTS, with TOKEN and MODE set."""

import asyncio
import json
import os
import sys

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitResult


async def answer(_context, _request):
    return ElicitResult(action="accept", content={"answer": "Ada"})


async def main(url, tool, arguments):
    mode, headers = os.environ["MODE"], {"Authorization": f"Bearer {os.environ['TOKEN']}"}
    async with httpx2.AsyncClient(headers=headers, timeout=300) as http:
        transport = streamable_http_client(url, http_client=http)
        async with Client(transport, mode=mode, elicitation_callback=answer) as client:
            assert client.protocol_version == {"legacy": "2025-11-25", "auto": "2026-07-28"}[mode]
            assert tool in [offered.name for offered in (await client.list_tools()).tools]
            result = await client.call_tool(tool, json.loads(arguments))
            print(json.dumps(result.structured_content))


asyncio.run(asyncio.wait_for(main(*sys.argv[1:]), timeout=300))
