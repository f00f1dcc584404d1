"""The routes for agents/people, under the same names."""

from ninja import Router

from agents.api.people import invites, resets, roster, tokens

router = Router()
for module in (roster, invites, resets, tokens):
    router.add_router("", module.router)
