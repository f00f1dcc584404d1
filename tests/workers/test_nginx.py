"""deploy/nginx.conf as it stands, with only its addresses and paths changed."""

import json
import ssl
import subprocess

import pytest

from agents.models import Token
from tests.support.client import Api, Site
from tests.support.services import ROOT, Service, find_program, free_port
from tests.transfer.samples import linear_chatgpt

pytestmark = pytest.mark.postgres


class Nginx(Service):
    user = None

    def prepare(self):
        self.certificate = self.folder / "fullchain.pem"
        options = "-x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        files = ["-out", self.certificate, "-keyout", self.folder / "privkey.pem"]
        subprocess.run(
            ["openssl", "req", *options.split(), *files], check=True, capture_output=True
        )

    def start(self, *workers):
        if not workers:
            return
        site = (ROOT / "deploy/nginx.conf").read_text()
        for old, new in {
            "server 127.0.0.1:8000;": "".join(f"server 127.0.0.1:{w.port};" for w in workers),
            "listen 80": f"listen 127.0.0.1:{free_port()}",
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "/etc/ssl/stopproject": str(self.folder),
        }.items():
            site = site.replace(old, new)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        paths = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        (self.folder / "nginx.conf").write_text(
            f"daemon off; pid pid; events {{}} http {{ access_log off; {paths}\n{site} }}"
        )
        super().start()

    def command(self):
        return [find_program("nginx"), "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]


@pytest.mark.skipif(not find_program("nginx"), reason="nginx is not installed")
def test_streams_sockets_hang_ups_and_imports_pass_through_nginx(
    start_server, alice, provider, cleanup
):
    nginx = Nginx()
    cleanup.callback(nginx.remove)
    url = f"https://127.0.0.1:{nginx.port}"
    nginx.start(start_server(STOPPROJECT_URL=url), start_server(STOPPROJECT_URL=url))
    tls = ssl.create_default_context(cafile=nginx.certificate)
    api = cleanup.enter_context(Api(url, Token.objects.issue(alice.user), verify=tls))
    site = cleanup.enter_context(Site(url, verify=tls, headers={"Origin": url})).sign_in("alice")

    with site.socket(ssl=tls) as socket:
        with api.say_streamed(api.new_conversation()) as events:
            call = provider.next_call().say("Once")
            events.until_text("Once")
            run = events.seen[0].data["id"]
            socket.until_status("waiting_llm")
            with site.events_at(f"/runs/{run}/stream") as page:
                next(event for event in page if "Once" in event.data["tail"])

        call.wait_for_hang_up()
        socket.until_status("idle")
    assert api.run(run)["stop"]["reason"] == "disconnected"
    assert "max-age" in site.get("/").headers["Strict-Transport-Security"]

    over_the_usual_limit = json.dumps([linear_chatgpt("Large")]).encode().ljust(65 * 2**20)
    assert api.ok("POST", "/api/import/upload", content=over_the_usual_limit)["imported"] == 1
