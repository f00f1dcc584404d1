"""How each MCP server has fared in this process, kept until a chore stores it for all workers."""

from dataclasses import dataclass
from datetime import UTC, datetime

from agents.tools.mcp_address import McpAddress
from agents.tools.mcp_listing import ToolListing


@dataclass
class Report:
    address: McpAddress
    listing: ToolListing | None = None
    error: str = ""
    failed_at: datetime | None = None
    is_working: bool = False


class Reports:
    def __init__(self) -> None:
        self._latest: dict[str, Report] = {}

    def listed(self, address: McpAddress, listing: ToolListing) -> None:
        report = self._of(address)
        report.listing, report.is_working = listing, True

    def failed(self, address: McpAddress, error: str) -> None:
        report = self._of(address)
        report.error, report.failed_at, report.is_working = error, datetime.now(UTC), False

    def take(self) -> list[Report]:
        taken, self._latest = self._latest, {}
        return [*taken.values()]

    def _of(self, address: McpAddress) -> Report:
        report = self._latest.get(address.name)
        if not report or not is_same_server(report.address, address):
            report = self._latest[address.name] = Report(address)
        return report


def is_same_server(one: McpAddress, other: McpAddress) -> bool:
    """The comparison ignores who is signed in to the server, and how its processes are shared."""
    return (one.command, one.url, one.secrets) == (other.command, other.url, other.secrets)
