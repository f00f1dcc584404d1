import subprocess
import sys

PROGRAM = """
import sys
from agents.llm.sdk import import_sdk

import_sdk()
assert "openai.types.responses.response" not in sys.modules

import openai
from openai.types import Model

assert openai.types.responses.Response.__name__ == "Response"
assert openai.OpenAI(api_key="unused").responses.create
"""


def test_the_sdks_classes_load_only_when_other_code_uses_them():
    subprocess.run([sys.executable, "-c", PROGRAM], check=True)
