"""A username matches in any letter case, and older namesakes keep their own accounts."""

from io import StringIO

import pytest
from django.contrib.auth.models import Group, User
from django.core.management import CommandError, call_command

from agents.admin.people import AddPersonForm, ChangePersonForm
from agents.errors import Refusal
from agents.models import Attempts
from agents.models.users import find_person_or_group
from agents.people import roster
from agents.people.forms import FirstAdminForm, NewcomerForm
from agents.people.throttling import SIGN_IN_BY_NAME
from tests.commands.test_token import token
from tests.people.conftest import NEW_PASSWORD
from tests.support.client import PASSWORD


@pytest.fixture
def people(assistant):
    names = ("Émile", "Bob", "bob", "sales")
    return {name: User.objects.create_user(name, password=PASSWORD) for name in names}


def test_a_typed_name_finds_a_person_or_a_group(people):
    groups = {name: Group.objects.create(name=name) for name in ("Sales", "Équipe", "bob")}
    meant = {
        " éMILE ": people["Émile"],
        "Bob": people["Bob"],
        "bob": people["bob"],
        "SALES": people["sales"],
        "Sales": groups["Sales"],
        "équipe": groups["Équipe"],
        "Group: BOB": groups["bob"],
    }

    assert {typed: find_person_or_group(typed) for typed in meant} == meant
    for typed, code in [
        ("BOB", "ambiguous_name"),
        ("李", "user_not_found"),
        ("", "user_not_found"),
    ]:
        with pytest.raises(Refusal) as refused:
            find_person_or_group(typed)
        assert refused.value.code == code


def test_signing_in_takes_any_case_unless_two_people_could_be_meant(people, guest):
    assert guest.sign_in("BOB").status_code == 200
    for typed, name in [("éMILE", "Émile"), ("Bob", "Bob"), ("bob", "bob")]:
        assert guest.sign_in(typed).status_code == 302
        assert guest.user_id == people[name].pk


def test_a_huge_name_is_nobodys(people):
    with pytest.raises(Refusal, match="No person or group"):
        find_person_or_group("x" * 60_000)


@pytest.mark.parametrize("name", ["Émile", "nobody"])
def test_another_case_gives_no_further_guesses(people, guest, name):
    guest.sign_in(name.lower(), "wrong")
    Attempts.objects.update(count=SIGN_IN_BY_NAME.attempts)

    assert guest.sign_in(name.upper()).status_code == 429


def test_a_namesakes_sign_in_lifts_no_lock(people, guest):
    guest.sign_in("Bob", "wrong")
    Attempts.objects.update(count=SIGN_IN_BY_NAME.attempts)

    assert [guest.sign_in(name).status_code for name in ("bob", "Bob")] == [302, 429]


def test_no_new_namesake_is_made(people):
    fields = {"username": "émile", "password1": NEW_PASSWORD, "password2": NEW_PASSWORD}
    for form in (NewcomerForm, FirstAdminForm, AddPersonForm):
        assert "already exists" in form(fields).errors["username"][0]
    for name, typed, is_refused in [
        ("sales", "émile", 1),
        ("sales", "Sales", 0),
        ("Bob", "Bob", 0),
    ]:
        form = ChangePersonForm({"username": typed}, instance=User.objects.get(username=name))
        assert ("username" in form.errors) == is_refused
    with pytest.raises(Refusal, match="taken"):
        roster.add(User(username="SALES"))
    with pytest.raises(CommandError, match="taken"):
        call_command("createsuperuser", "--noinput", username="SALES", email="")

    assert User.objects.count() == len(people)


def test_commands_take_any_case(people, monkeypatch):
    typed = iter(["SALES", "ada", ""])
    monkeypatch.setattr("builtins.input", lambda prompt: next(typed))
    monkeypatch.setattr("getpass.getpass", lambda prompt="": NEW_PASSWORD)
    quietly = {"stdout": StringIO(), "stderr": StringIO()}

    call_command("changepassword", "SALES", **quietly)
    call_command("createsuperuser", stdin=object(), **quietly)

    assert token("Sales").check_password(NEW_PASSWORD)
    assert User.objects.get(is_superuser=True).username == "ada"
    with pytest.raises(CommandError, match="Type it exactly"):
        token("BOB")
