"""Closes the leap-year rule's gap through the official MCP client, knowing only what the tools say.

Usage: agent.py WITNESS MCP_URL, in a project whose suite has run.
"""

import asyncio
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.types import TextContent

WITNESS, URL = sys.argv[1:]
CONFIG = Path("witness.toml")


async def call(client: Client, tool: str, **arguments: object) -> Any:
    result = await client.call_tool(tool, arguments)
    first = result.content[0]
    assert isinstance(first, TextContent) and not result.is_error, result
    return json.loads(first.text)


def holds(condition: str, year: int) -> bool:
    parts = re.fullmatch(r"year % (\d+) (==|!=) 0", condition)
    assert parts, condition
    return (year % int(parts[1]) == 0) == (parts[2] == "==")


def suite() -> int:
    return subprocess.run([WITNESS, "suite"], capture_output=True, check=False).returncode


async def close_the_gap(client: Client) -> None:
    [gap] = await call(client, "list_uncovered_conditions")
    where = {key: gap[key] for key in ("verdict", "decision_id", "condition_index")}
    advice = await call(client, "find_missing_witness", **where)
    assert advice["status"] == "gap"

    row = zip(advice["conditions"], advice["needed_row"], strict=True)
    needed = [(text, value) for text, value in row if value is not None]
    year = next(year for year in range(1, 3000) if all(holds(text, year) == value for text, value in needed))
    test = advice["test_stub"].replace("ARGUMENTS", str(year)).replace("RESULT", str(int(advice["needed_outcome"])))
    before = CONFIG.read_text()
    CONFIG.write_text(before + test)
    assert suite() == 0

    assert (await call(client, "find_missing_witness", **where))["status"] == "proved"
    assert await call(client, "list_uncovered_conditions") == []
    CONFIG.write_text(before)
    assert suite() == 3


async def main() -> None:
    servers: list[str | StdioServerParameters] = [URL, StdioServerParameters(command=WITNESS, args=["mcp"])]
    for server in servers:
        for mode in ("auto", "legacy"):
            async with Client(server, mode=mode) as client:
                names = {tool.name for tool in (await client.list_tools()).tools}
                assert names >= {"get_decision_truth_table", "find_missing_witness", "list_uncovered_conditions"}
                decision = await call(client, "get_decision_truth_table", verdict="leap", decision_id=0)
                assert [condition["status"] for condition in decision["conditions"]] == ["proved", "proved", "gap"]
                if mode == "auto":
                    await close_the_gap(client)
    print("all checks passed")


asyncio.run(main())
