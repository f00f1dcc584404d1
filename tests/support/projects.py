class ProjectOf:
    """A new project, and what its owner does to it through the API."""

    def __init__(self, api, name="Q3 report", instructions="Amounts are in euros."):
        self.api = api
        body = {"name": name, "instructions": instructions}
        self.id = api.ok("POST", "/api/projects", json=body)["id"]
        self.path = f"/api/projects/{self.id}"

    def upload(self, name, data):
        return self.api.post(f"{self.path}/files/upload", files={"file": (name, data)})

    def add(self, name, data):
        response = self.upload(name, data)
        assert response.status_code == 201, response.text
        return response.json()["id"]

    def share(self, name, role="use", kind="members"):
        return self.api.ok("PUT", f"{self.path}/{kind}/{name}", json={"role": role})

    def new_chat(self, api=None):
        body = {"agentId": "assistant", "projectId": self.id}
        return (api or self.api).ok("POST", "/api/conversations", json=body)["id"]


def move(api, chat, project_id):
    return api.patch(f"/api/conversations/{chat}", json={"projectId": project_id})


def project_of(api, chat):
    """Returns the chat's project, on which the list and the chat itself must agree."""
    found = api.ok("GET", f"/api/conversations/{chat}")["projectId"]
    listed = api.ok("GET", "/api/conversations")["conversations"]
    assert [each["projectId"] for each in listed if each["id"] == chat] == [found]
    return found
