import os
import re
import subprocess
import sys

import pytest

from tests.support.client import Http
from tests.support.server import ROOT, Server


@pytest.mark.packaging
@pytest.mark.timeout(600)
def test_the_wheel_serves_from_anywhere_with_its_templates_and_static_files(tmp_path, cleanup):
    def uv(*arguments):
        subprocess.run([ROOT / "scripts" / "uv", "--quiet", *arguments], check=True, cwd=ROOT)

    uv("build", "--out-dir", tmp_path)
    uv("export", "--frozen", "--no-dev", "--no-emit-project", "-o", tmp_path / "locked.txt")
    uv("venv", "--python", sys.executable, tmp_path / "venv")
    install = ["pip", "install", "--no-compile-bytecode", "--python", tmp_path / "venv"]
    uv(*install, "-r", tmp_path / "locked.txt")
    uv(*install, *tmp_path.glob("*.whl"))
    bare = {"PATH": os.environ["PATH"], "STOPPROJECT_DATA_DIR": str(tmp_path / "data")}
    program = tmp_path / "venv" / "bin" / "stopproject"
    # This compiles what a start imports, and no more, so that the wait for the server need not.
    imports = "import anthropic, openai, stopproject.urls"
    subprocess.run([program, "shell", "-v0", "-c", imports], env=bare, cwd=tmp_path, check=True)
    server = Server([program, "serve", "--port", "0"], bare, cwd=tmp_path)
    cleanup.callback(server.end)

    # It has come as far as its own survey of the libraries, which the extra would install.
    server.wait_for_log("has no pandas.* run: uv pip install .*python-docx|needs bubblewrap|Linux")
    client = cleanup.enter_context(Http(server.url))
    for path in [server.wait_for_log(r"/setup/\w+")[0], "/api/docs", "/admin/login/"]:
        assets = re.findall(r'(?:href|src)="([^"]+\.(?:css|js))"', client.get(path).text)
        assert assets
        assert all(asset.startswith("/static/") for asset in assets)
        assert {client.get(asset).status_code for asset in assets} == {200}
