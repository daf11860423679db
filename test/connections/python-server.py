"""An MCP server on the Python SDK, for the tests to discover and call. Its arguments: a transport and a port."""

import sys

from mcp.server.mcpserver import MCPServer
from pydantic import BaseModel


class Line(BaseModel):
    price: float
    count: int = 1


server = MCPServer("sums")


@server.tool()
def total(lines: list[Line], currency: str | None = None) -> dict[str, float | str | None]:
    """Adds up the lines of an order."""
    return {"total": sum(line.price * line.count for line in lines), "currency": currency}


server.run(sys.argv[1], host="127.0.0.1", port=int(sys.argv[2]))
