"""MCP servers are for admins, since a command runs on the server. Search is for all staff."""

from django.contrib.auth.models import User
from django.http import HttpRequest
from ninja import Router

from agents import db, models
from agents.api.auth import ADMIN, STAFF, caller
from agents.api.forms import fill_in
from agents.api.schemas import Source
from agents.api.schemas import connectors as schemas
from agents.errors import Refusal
from agents.forms.connectors import McpServerForm, id_taken
from agents.forms.mcp_paste import add_pasted
from agents.forms.search_service import SearchServiceForm
from agents.loop import connector_checks
from agents.runner.lifecycle import current_runner
from agents.runs import connectors

router = Router(tags=["connectors"], by_alias=True, auth=ADMIN)

ANY_SEARCH = schemas.TestSearch(query="")


@router.get("/mcp-servers", response=schemas.McpServers)
async def list_mcp_servers(request: HttpRequest) -> schemas.McpServers:
    every = models.McpServer.objects.all()
    return await db.read_slowly(
        lambda: schemas.McpServers(servers=[*map(schemas.McpServer.of, every)])
    )


@router.post("/mcp-servers", response={201: schemas.McpServer})
async def create_mcp_server(request: HttpRequest, body: schemas.NewMcpServer) -> schemas.McpServer:
    """It is not started or called until it is checked or used."""
    return await db.write_apart(_store_server, caller(request), None, body)


@router.post("/import/mcp-servers", response=schemas.Pasted)
async def paste_mcp_servers(request: HttpRequest, body: schemas.Paste) -> schemas.Pasted:
    """Adds all of the servers in another program's JSON, or at an address, or else none."""
    return await db.write_apart(lambda: schemas.Pasted.of(add_pasted(caller(request), body.text)))


@router.get("/mcp-servers/{id}", response=schemas.McpServer)
async def get_mcp_server(request: HttpRequest, id: str) -> schemas.McpServer:
    return await db.read_slowly(schemas.McpServer.of, await _server(id))


@router.patch("/mcp-servers/{id}", response=schemas.McpServer)
async def change_mcp_server(
    request: HttpRequest, id: str, body: schemas.McpServerChanges
) -> schemas.McpServer:
    """With an address on another host, stored secrets must be sent again, or removed."""
    return await db.write_apart(_store_server, caller(request), await _server(id), body)


@router.delete("/mcp-servers/{id}", response={204: None})
async def delete_mcp_server(request: HttpRequest, id: str, confirm: bool = False) -> None:
    """Takes its tools from agents and chats. Without `confirm`, an agent's use refuses it."""
    await db.write_apart(_remove, caller(request), await _server(id), confirm)


@router.post("/mcp-servers/{id}/check", response=schemas.McpServer)
async def check_mcp_server(request: HttpRequest, id: str) -> schemas.McpServer:
    """Starts it or connects to it, and lists its tools. `state` says how that went."""
    mcp = current_runner().services.mcp
    server = await connector_checks.check_server(mcp, await _server(id), caller(request))
    return await db.read_slowly(schemas.McpServer.of, server)


@router.get("/search-services", response=schemas.SearchServices, auth=STAFF)
async def list_search_services(request: HttpRequest) -> schemas.SearchServices:
    """There is at most one."""
    every = models.SearchService.objects.all()
    return await db.read_slowly(
        lambda: schemas.SearchServices(services=[*map(schemas.SearchService.of, every)])
    )


@router.post("/search-services", response={201: schemas.SearchService}, auth=STAFF)
async def create_search_service(
    request: HttpRequest, body: schemas.SearchServiceChanges
) -> schemas.SearchService:
    return await db.write_apart(_store_service, caller(request), None, body)


@router.get("/search-services/{id}", response=schemas.SearchService, auth=STAFF)
async def get_search_service(request: HttpRequest, id: str) -> schemas.SearchService:
    return await db.read_slowly(schemas.SearchService.of, await _service(id))


@router.patch("/search-services/{id}", response=schemas.SearchService, auth=STAFF)
async def change_search_service(
    request: HttpRequest, id: str, body: schemas.SearchServiceChanges
) -> schemas.SearchService:
    """With a new address, a stored key must be sent again, or removed."""
    return await db.write_apart(_store_service, caller(request), await _service(id), body)


@router.delete("/search-services/{id}", response={204: None}, auth=STAFF)
async def delete_search_service(request: HttpRequest, id: str, confirm: bool = False) -> None:
    """Without `confirm`, it is refused while an agent has `web_search`."""
    await db.write_apart(_remove, caller(request), await _service(id), confirm)


@router.post("/search-services/{id}/check", response=schemas.Searched, auth=STAFF)
async def check_search_service(
    request: HttpRequest, id: str, body: schemas.TestSearch = ANY_SEARCH
) -> schemas.Searched:
    """Makes one search. `service.state` says how that went."""
    service, found = await connector_checks.try_search(await _service(id), body.query)
    return schemas.Searched(
        service=await db.read_slowly(schemas.SearchService.of, service),
        results=[*map(Source.model_validate, found)],
    )


async def _server(pk: str) -> models.McpServer:
    return await db.read(models.McpServer.objects.find, pk)


async def _service(pk: str) -> models.SearchService:
    return await db.read(models.SearchService.objects.find, pk)


def _store_server(
    admin: User, server: models.McpServer | None, body: schemas.McpServerChanges
) -> schemas.McpServer:
    changes = body.model_dump(exclude_unset=True)
    if "id" in changes and models.McpServer.objects.filter(pk=changes["id"]).exists():
        raise id_taken(changes["id"])
    secrets = (changes.pop("secrets") or {}) if "secrets" in changes else None
    form = McpServerForm(instance=server, secrets=secrets)
    fill_in(form, changes)
    return schemas.McpServer.of(form.store(admin))


def _store_service(
    staff: User, service: models.SearchService | None, body: schemas.SearchServiceChanges
) -> schemas.SearchService:
    changes = body.model_dump(exclude_unset=True)
    if "api_key" in changes:
        changes["remove_key"] = not body.api_key
    form = SearchServiceForm(instance=service)
    fill_in(form, changes)
    return schemas.SearchService.of(form.store(staff))


def _remove(staff: User, connector: models.McpServer | models.SearchService, confirm: bool) -> None:
    if not confirm and (agents := connectors.agents_using(connector)):
        raise Refusal(
            409,
            "connector_in_use",
            "It is used by {agents}. Add confirm=true to remove it.",
            agents=", ".join(agent.pk for agent in agents),
        )
    connectors.remove(staff, connector)
