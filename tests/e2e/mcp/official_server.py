"""A shop on the protocol's official server, over streamable HTTP. Prints its port, and ends with its input."""

import json
import os
import socket
import sys
import threading

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("shop", log_level="CRITICAL")


@server.tool()
def add(a: int, b: int) -> int:
    return a + b


@server.tool(structured_output=False)
def stock():
    return json.dumps({"items": [{"name": "nail", "count": 40}]})


@server.tool()
def refuse():
    raise ToolError("sold out")


def end_with_input():
    sys.stdin.read()
    os._exit(0)


mode = sys.argv[1]
app = server.streamable_http_app(stateless_http=mode == "stateless", json_response=mode == "json")
listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
threading.Thread(target=end_with_input, daemon=True).start()
uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
