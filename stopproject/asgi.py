import os

import django

from stopproject.handler import Handler
from stopproject.static_replies import StaticReplies

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "stopproject.settings")
# This loads the apps, which must come before any import of a model.
django.setup(set_prefix=False)

from channels.routing import ProtocolTypeRouter  # noqa: E402

from agents.runner.lifecycle import RunnerMiddleware  # noqa: E402
from agents.web.routing import websocket_application  # noqa: E402

django_application = Handler()
application = RunnerMiddleware(
    ProtocolTypeRouter(
        {"http": StaticReplies(django_application), "websocket": websocket_application}
    )
)
