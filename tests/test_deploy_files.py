"""The files in deploy/, against what the docs say of them."""

import re
import tomllib

import yaml

from stopproject.variables import Variables
from tests.support.services import ROOT


def documented_variables():
    """They are the first cells of the tables of variables."""
    pages = "\n\n".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    tables = "\n".join(re.findall(r"^\| Variable \|.*?\n\n", pages, re.M | re.S))
    return set(re.findall(r"`([A-Z_]+)`", " ".join(re.findall(r"^\|(.*?)\|", tables, re.M))))


def test_every_variable_that_the_app_reads_is_documented():
    assert set(Variables.model_fields) - documented_variables() == set()


def test_compose_passes_on_every_documented_variable():
    app = yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())["services"]["app"]
    from_shell = {
        name
        for name, value in app["environment"].items()
        if value is None or str(value).startswith(f"${{{name}:-")
    }
    its_own = {"DATABASE_URL", "REDIS_URL", "STOPPROJECT_DATA_DIR"}
    # The shell's would name a proxy or a file of the host's, so these come from .env alone.
    from_file = {name for name in documented_variables() if re.search("_PROXY$|_CERT_|_CA_", name)}

    assert documented_variables() == from_shell | its_own | from_file
    assert app["environment"].keys() == from_shell | its_own
    assert app["env_file"] == [{"path": ".env", "required": False}]


def test_the_unit_can_write_to_its_home_and_its_data_folder():
    unit = (ROOT / "deploy/stopproject.service").read_text()
    variables = dict(re.findall(r"^Environment=(\w+)=(.*)", unit, re.M))
    writable = [f"/var/lib/{name}" for name in re.search("StateDirectory=(.*)", unit)[1].split()]

    assert variables["HOME"] in writable
    assert variables["STOPPROJECT_DATA_DIR"] in writable


def test_a_wheel_and_a_checkout_give_code_the_same_libraries():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    extras, groups = project["project"]["optional-dependencies"], project["dependency-groups"]

    assert extras["sandbox"] == groups["sandbox"]
