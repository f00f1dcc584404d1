"""A stdio MCP server with one tool. It ignores a cancel, so only a kill ends its work."""

import json
import sys
from typing import Any

from benchmarks.soak import ledger


def outcome_of(method: str, params: dict[str, Any]) -> dict[str, Any]:
    match method:
        case "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "soak", "version": "1"}}
            return {"result": {"protocolVersion": params["protocolVersion"], **about}}
        case "tools/list":
            return {"result": {"tools": [{"name": "act", "inputSchema": {"type": "object"}}]}}
        case "tools/call":
            ledger.act_with_processes(**{"hold": "", "mark": "", **params["arguments"]})
            return {"result": {"content": [{"type": "text", "text": "Done."}]}}
    return {"error": {"code": -32601, "message": "There is no such method."}}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            outcome = outcome_of(request["method"], request.get("params", {}))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}), flush=True)
