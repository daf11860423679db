"""Lists and calls tools with the Python MCP SDK, and prints what it saw as JSON.

Arguments: an API key, and a JSON list of { url, mode, tool, arguments, answers }.
"""

import json
import sys

import anyio
import httpx2
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client


async def visit(key, url, mode, tool, arguments, answers=()):
    forms = []

    async def answer(_context, params):
        forms.append(list(params.requested_schema["properties"]))
        return types.ElicitResult(action="accept", content=answers[len(forms) - 1])

    async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, trust_env=False) as http:
        transport = streamable_http_client(url, http_client=http)
        async with Client(transport, mode=mode, elicitation_callback=answer) as client:
            listed = await client.list_tools()
            result = await client.call_tool(tool, arguments)
            return {
                "revision": client.protocol_version,
                "tools": [tool.name for tool in listed.tools],
                "forms": forms,
                "isError": result.is_error,
                "result": result.structured_content,
            }


async def main():
    print(json.dumps([await visit(sys.argv[1], **call) for call in json.loads(sys.argv[2])]))


anyio.run(main)
