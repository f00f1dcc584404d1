"""The frame that shows a preview, and the worker that lays out diagrams. Each has its own policy.

Neither holds anything of a chat: the page sends them what to show.
"""

import json
from secrets import token_urlsafe

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.templatetags.static import static

from agents.web.access import fragment

FRAME_POLICY = "; ".join(
    [
        "sandbox allow-scripts",
        "default-src 'none'",
        # Only our own, since no policy keeps a script from WebRTC or from an endless loop.
        "script-src 'nonce-{nonce}'",
        "style-src 'unsafe-inline'",
        "img-src data: blob:",
        "font-src data:",
        "media-src data:",
        "form-action 'none'",
        "base-uri 'none'",
        "frame-ancestors 'self'",
    ]
)
WORKER_POLICY = "default-src 'none'; script-src 'self'"


@fragment
async def frame(request: HttpRequest, user: User) -> HttpResponse:
    nonce = token_urlsafe()
    response = render(None, "chat/preview_frame.html", {"nonce": nonce})
    response["Content-Security-Policy"] = FRAME_POLICY.format(nonce=nonce)
    response["X-Frame-Options"] = "SAMEORIGIN"
    response["X-DNS-Prefetch-Control"] = "off"
    return response


@fragment
async def diagram_worker(request: HttpRequest, user: User) -> HttpResponse:
    """A worker takes its policy from its first script, and a static file has none."""
    script = f"import {json.dumps(static('js/preview/diagram-worker.js'))};"
    return HttpResponse(
        script, "text/javascript", headers={"Content-Security-Policy": WORKER_POLICY}
    )
