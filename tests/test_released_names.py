from pkgutil import resolve_name

import pytest


@pytest.mark.parametrize(
    ("released", "present"),
    [
        ("agents.api.schemas:NewAgent", "agents.api.schemas.agents:NewAgent"),
        ("agents.documents.passages:query_terms", "agents.searching.terms:query_terms"),
        ("agents.documents.passages:terms_of", "agents.searching.terms:terms_of"),
        ("agents.llm.attempts:Attempts", "agents.llm.attempts:CallRequests"),
        ("agents.llm.client:embed", "agents.llm.embeddings:embed"),
        ("agents.llm.connection:read_bytes", "agents.llm.bodies:read_bytes"),
        ("agents.llm.connection:read_text", "agents.llm.bodies:read_text"),
        ("agents.llm.connection:tls_context", "agents.llm.certificates:tls_context"),
        ("agents.local.status:Phase", "agents.local.status:Stage"),
        ("agents.local.supervisor:Phase", "agents.local.status:Stage"),
        ("agents.people.throttling:Limit", "agents.people.throttling:Throttle"),
        ("agents.models.run:Step", "agents.models.step:Step"),
        ("agents.models.run:StepQuerySet", "agents.models.step:StepQuerySet"),
        ("agents.models.run:Stop", "agents.models.stop:Stop"),
        ("agents.runs.progress:Draft", "agents.runs.pieces:Draft"),
        ("agents.runs.progress:save_drafts", "agents.runs.pieces:save_drafts"),
        ("agents.runs.shortcuts:skip", "agents.runs.skips:skip"),
        ("agents.runs.rounds:joined", "agents.runs.joining:joined"),
        ("agents.tools.mcp_servers:McpAddress", "agents.tools.mcp_address:McpAddress"),
        ("agents.tools.mcp_servers:Session", "agents.tools.mcp_session:Session"),
        ("agents.transfer.writing:Outcome", "agents.transfer.outcome:Outcome"),
        ("agents.usage.report:Savings", "agents.usage.report:EstimatedSavings"),
        ("agents.web.work:ShownWork", "agents.web.shown_work:ShownWork"),
        (
            "agents.forms.connectors:SearchServiceForm",
            "agents.forms.search_service:SearchServiceForm",
        ),
        ("agents.runner.upkeep:delete_in_batches", "agents.runner.tidying:delete_in_batches"),
        ("agents.connections.network:OutOfBounds", "agents.connections.network:ForbiddenHost"),
        ("agents.tools.mcp_listing:Listing", "agents.tools.mcp_listing:ToolListing"),
        ("agents.sandbox.limits:Limit", "agents.sandbox.limits:Bound"),
        ("agents.knowledge.vectors:Block", "agents.knowledge.vectors:VectorBlock"),
        ("agents.transfer.limits:Budget", "agents.transfer.limits:ImportBudget"),
        ("agents.transfer.json_records:Tally", "agents.transfer.json_records:RecordTally"),
        ("agents.transfer.unpacking:Document", "agents.transfer.unpacking:UnpackedFile"),
        ("agents.people.oidc:Provider", "agents.people.oidc:IdentityProvider"),
        ("agents.runs.check_ins:Outcome", "agents.runs.check_ins:CheckInOutcome"),
        ("agents.tools.mcp_entries:Entry", "agents.tools.mcp_entries:PastedServer"),
        ("agents.sandbox.seccomp:Call", "agents.sandbox.seccomp:SystemCall"),
        ("agents.web.accounts:PersonForm", "agents.people.forms:PersonForm"),
        ("agents.web.accounts:people", "agents.web.people.roster:people"),
        ("agents.web.agent_form:AgentForm", "agents.forms.agent:AgentForm"),
    ],
)
def test_a_name_that_has_moved_imports_from_where_it_was_released(released, present):
    assert resolve_name(released) is resolve_name(present)
