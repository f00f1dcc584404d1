"""What each forked server and command finds already imported.

None of these reads Django's settings, or installs Twisted's reactor.
"""

import gc
from importlib import import_module

LIBRARIES = [
    *("openai", "pydantic.main", "httpx", "httpx2", "httpcore2", "anyio.abc", "psutil"),
    *("django.contrib.admin", "django.core.management.commands.migrate", "django.test"),
    *("twisted.web.http", "twisted.internet.endpoints", "autobahn.websocket.protocol"),
    *("cryptography.fernet", "filelock", "psycopg", "anthropic", "genai_prices.data"),
    *("prometheus_client", "redis.asyncio", "markdown_it", "PIL.Image", "pydantic_settings"),
    *("chardet", "json5", "django_stubs_ext", "twisted.internet.asyncioreactor"),
    *("agents.tools.mcp_servers", "agents.llm.sender", "agents.searching", "agents.sandbox"),
]

gc.set_threshold(50_000)  # As in stopproject/cli.py.
for name in LIBRARIES:
    import_module(name)
gc.freeze()  # Or each fork's first collection would scan them, and so copy all of their memory.
