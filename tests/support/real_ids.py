"""A hook for schemathesis. Made-up ids alone would never get past a 404."""

import json
import os
from itertools import pairwise
from zlib import crc32

import schemathesis

# For each kind of thing, by the part of a path that comes before its id.
IDS = json.loads(os.environ["REAL_IDS"])


@schemathesis.hook
def before_call(context, case, **options):
    # By the case itself, so that a replay makes the same choice.
    dice = crc32(ascii((case.path_parameters, case.query, case.body)).encode())
    if isinstance(case.body, dict) and "agentId" in case.body and dice % 4:
        case.body["agentId"] = "assistant"
    parts = case.path.split("/")
    for kind, part in pairwise(parts):
        # Schemathesis reuses ids from replies, and could so revoke its own token.
        if part.startswith("{") and kind in IDS and (dice % 4 or kind == "tokens"):
            # Only the last of each kind is ever deleted, so that the others stay of use.
            ids = IDS[kind][-1:] if case.method.upper() == "DELETE" else IDS[kind]
            case.path_parameters[part.strip("{}")] = ids[dice // 4 % len(ids)]
