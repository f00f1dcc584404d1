"""Fetches a file from a model hub, carrying on from where an earlier attempt ended."""

import asyncio
import hashlib
import re
import shutil
from collections.abc import Callable
from http import HTTPStatus
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from agents.errors import Problem
from agents.llm.certificates import with_private_authorities

if TYPE_CHECKING:
    import httpx

Progress = Callable[[int, int], None]


class HubRefused(Problem):
    """The hub answered, and will not hand this file over."""


def part_of(path: Path) -> Path:
    """Returns where a file is kept until it is whole."""
    return path.with_name(f"{path.name}.part")


async def download(url: str, path: Path, report: Progress) -> None:
    """Downloads to `path`, which appears only once the file is whole."""
    if path.exists():
        return
    # httpx is imported late, since it takes 4 MB that a server with no download can do without.
    httpx = await asyncio.to_thread(import_module, "httpx")
    path.parent.mkdir(parents=True, exist_ok=True)
    part = part_of(path)
    try:
        sha256 = await _fetch(url, part, report)
    except httpx.HTTPError as error:
        cause = str(error) or type(error).__name__
        raise Problem(
            "download_failed", "The download was interrupted: {cause}", cause=cause
        ) from error
    if sha256 and sha256 != await asyncio.to_thread(_sha256_of, part):
        part.unlink()
        raise Problem("download_failed", "The downloaded file was damaged, and has been removed.")
    part.rename(path)


async def _fetch(url: str, part: Path, report: Progress) -> str | None:
    """Returns the hash that the hub states, if it states one."""
    import httpx

    have = part.stat().st_size if part.exists() else 0
    # The last byte is asked for again, so that a part which is already whole is a valid range.
    start = max(have - 1, 0)
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    tls = await asyncio.to_thread(lambda: with_private_authorities(httpx.create_ssl_context()))
    async with (
        await asyncio.to_thread(
            lambda: httpx.AsyncClient(verify=tls, follow_redirects=True, timeout=60)
        ) as client,
        client.stream("GET", url, headers=headers) as response,
    ):
        _check_status(response, part)
        done = start if response.status_code == HTTPStatus.PARTIAL_CONTENT else 0
        total = done + int(response.headers.get("Content-Length", 0))
        _check_space(part.parent, total - done)
        with part.open("ab") as file:
            file.truncate(done)
            async for chunk in response.aiter_bytes():
                done += file.write(chunk)
                report(done, total)
    stated = "".join(r.headers.get("X-Linked-ETag", "") for r in (*response.history, response))
    return next(iter(re.findall("[0-9a-f]{64}", stated)), None)


def _check_status(response: "httpx.Response", part: Path) -> None:
    status = response.status_code
    if status in {401, 403, 404, 451}:
        raise HubRefused(
            "download_refused",
            "The hub refused the download (HTTP {http_status}).",
            http_status=status,
        )
    if status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
        part.unlink(missing_ok=True)  # The hub's file is no longer the one that was begun.
    if not response.is_success:
        raise Problem(
            "download_failed", "The hub failed with HTTP {http_status}.", http_status=status
        )


def _check_space(folder: Path, needed: int) -> None:
    if (free := shutil.disk_usage(folder).free) < needed:
        raise Problem(
            "download_failed",
            "The download needs {needed:,.0f} MB, and {free:,.0f} MB are free.",
            needed=needed / 1e6,
            free=free / 1e6,
        )


def _sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
