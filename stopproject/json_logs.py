import json
import logging
import re
from datetime import UTC, datetime

_PAIR = re.compile(r" (\w+)=([^\s'\"]+)(?= |$)")


class JsonFormatter(logging.Formatter):
    """One object to a line. The app's own `name=value` pairs become fields too."""

    def format(self, record: logging.LogRecord) -> str:
        message = record.getMessage()
        # What follows `error=` is somebody else's text, and must not pass for a field.
        ours = message.partition(" error=")[0] if record.name.startswith("agents.") else ""
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(),
            "level": record.levelname,
            "logger": record.name,
            "process": record.process,
            "message": message,
        }
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return json.dumps(entry | {k: v for k, v in _PAIR.findall(ours) if k not in entry})
