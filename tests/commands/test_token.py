from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from agents.models import Token


def token(*arguments):
    output = StringIO()
    call_command("token", *arguments, stdout=output)
    return Token.objects.user_for(output.getvalue().removesuffix("\n"))


def test_it_creates_a_user_without_a_password(transactional_db):
    user = token("carol")

    assert (user.username, user.is_staff, user.has_usable_password()) == ("carol", False, False)


def test_it_promotes_on_request_and_never_demotes(alice):
    assert token("alice", "--staff").is_staff
    assert token("alice").is_staff
    assert token("alice").has_usable_password()


@pytest.mark.parametrize("username", ["", "a b", "a\nb", "x" * 151])
def test_a_bad_username_is_refused(transactional_db, username):
    with pytest.raises(CommandError, match="username"):
        token(username)


def test_a_deactivated_user_gets_none(alice):
    alice.user.is_active = False
    alice.user.save()

    with pytest.raises(CommandError, match="deactivated"):
        token("alice")


def test_it_limits_lists_pauses_and_resumes_a_token(alice, capsys):
    token(
        "alice",
        "--name=CI",
        "--daily-tokens=0",
        "--monthly-cost=2.5",
        "--model=assistant",
        "--days=2",
    )
    made = Token.objects.get()

    for option in (f"--pause={made.pk}", "--list", f"--resume={made.pk}"):
        call_command("token", "alice", option)

    assert (made.daily_tokens, made.monthly_cost, made.allowed_models) == (0, 2.5, ["assistant"])
    assert (made.expires_at - made.created_at).days in {1, 2}
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert lines == [[str(made.pk), state, "CI"] for state in ("paused", "paused", "active")]


def test_a_bad_option_makes_no_token(alice):
    for options in ("--daily-cost=-1", "--days=0", "--model=no", "--pause=no", "--list --days=1"):
        with pytest.raises(CommandError):
            token("alice", *options.split())

    assert not Token.objects.exists()
