"""What a receipt says of a provider after a hang-up."""

from agents.models import Provider
from agents.runs.hang_ups import after_hang_up


def test_only_a_model_that_is_not_on_this_machine_may_go_on_billing():
    local = Provider(kind=Provider.Kind.LOCAL, name="This machine")
    remote = Provider(name="Far away", base_url="https://models.example/v1")

    assert "billing" not in after_hang_up(local, "mid_stream").statement
    assert "billing" in after_hang_up(remote, "mid_stream").statement
