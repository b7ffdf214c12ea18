"""Three tools on the official Python MCP server. Prints its address, and serves until killed."""

import socket

import uvicorn
from mcp.server.mcpserver import MCPServer

server = MCPServer("math", log_level="CRITICAL")


# Asynchronous, since the server would hand a plain function to a thread.
@server.tool()
async def add(a: int, b: int) -> int:
    return a + b


@server.tool()
async def multiply(a: int, b: int) -> int:
    return a * b


@server.tool()
async def subtract(a: int, b: int) -> int:
    return a - b


listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
app = server.streamable_http_app(json_response=True)
config = uvicorn.Config(app, log_level="error", timeout_keep_alive=600)
uvicorn.Server(config).run([listener])
