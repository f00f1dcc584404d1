import ast
import gettext
import pickle
from pathlib import Path
from string import Formatter

import pytest
from django.conf import settings
from django.utils.translation import override

from agents.errors import RunFailure, ToolError, describe
from agents.management.commands.makemessages import KEYWORDS
from agents.web.translating import translated
from agents.wording import Wording, joined, lines_of

ROOT = Path(__file__).parent.parent
# These speak only to programs and at the command line. scripts/translations leaves them out too.
ENGLISH_ONLY = {
    *("admin", "backups", "gateway", "management", "migrations", "v1"),
    *("health.py", "monitoring.py", "registry.py"),
}
# Attributes and arguments whose text is shown to a person.
SHOWN = {"message", "note", "error_message", "retry_reason", "limit_words", "problem", "_fault"}
NOTE_TAKERS = {"do_without": 1, "_leave_unconfirmed": 2, "StillRunning": 1}
CHINESE = gettext.translation("django", settings.LOCALE_PATHS[0], ["zh_Hans"])


def texts_for_people(tree):
    """Yields each expression that becomes an error or a note, and the call that takes it."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            place = (KEYWORDS | NOTE_TAKERS).get(ast.unparse(node.func).rpartition(".")[2])
            if place and len(node.args) >= place:
                yield node.args[place - 1], node
            yield from ((given.value, None) for given in node.keywords if given.arg in SHOWN)
        elif isinstance(node, ast.Assign | ast.AugAssign):
            targets = getattr(node, "targets", None) or [node.target]
            if any(isinstance(t, ast.Attribute) and t.attr in SHOWN for t in targets):
                yield node.value, None


def literals_in(node, tree):
    """Yields the literals that an expression may come to, through the file's variables."""
    match node:
        case ast.Constant(value=str()) | ast.JoinedStr() | ast.BinOp(op=ast.Add()):
            yield node
        case ast.IfExp(body=one, orelse=other) | ast.BoolOp(values=[one, other]):
            yield from (*literals_in(one, tree), *literals_in(other, tree))
        case ast.Name(id=name):
            assignments = (a for a in ast.walk(tree) if isinstance(a, ast.Assign))
            earlier = [
                a
                for a in assignments
                if ast.unparse(a.targets[0]) == name and a.end_lineno < node.lineno
            ]
            if earlier:
                yield from literals_in(max(earlier, key=lambda a: a.lineno).value, tree)


def faults_in(source):
    tree = ast.parse(source)
    for expression, call in texts_for_people(tree):
        for text in literals_in(expression, tree):
            if not isinstance(text, ast.Constant):
                yield f"{text.lineno}: Use a template and values, not finished text."
                continue
            fields = {name for _, name, _, _ in Formatter().parse(text.value) if name}
            given = {keyword.arg for keyword in call.keywords} if call else set()
            if given and fields - given:
                yield f"{text.lineno}: It lacks a value."
            elif is_worded(text.value) and CHINESE.gettext(text.value) == text.value:
                yield f"{text.lineno}: Mark it as a Wording, and run scripts/translations."


def is_worded(template):
    return any(c.isalpha() for literal, *_ in Formatter().parse(template) for c in literal)


def test_every_error_and_note_is_a_template_in_the_catalogue():
    paths = (path.relative_to(ROOT) for path in (ROOT / "agents").rglob("*.py"))
    checked = [path for path in paths if ENGLISH_ONLY.isdisjoint(path.parts)]

    faults = [f"{p}:{fault}" for p in checked for fault in faults_in((ROOT / p).read_text())]

    assert Path("agents/llm/refusals.py") in checked
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        ('Refusal(409, "x", f"{n} is too many.")', "Use a template"),
        ('why = "Too " + much\nRunFailure("x", why)', "Use a template"),
        ('step.note = "" if fits else f"{n} were left out."', "Use a template"),
        ('failure.message += f" Wait {n} s."', "Use a template"),
        ('RunFailure("x", "Nobody has translated this.")', "Mark it"),
        ('Wording("You can pin {limit} chats.", most=3)', "lacks a value"),
    ],
)
def test_the_check_finds(source, fault):
    [found] = faults_in(source)
    assert fault in found


def test_only_our_own_words_in_a_message_are_translated():
    ours, theirs = Wording("The server does not know this model."), "Stop"
    quoting = Wording("{summary} It said: {detail}", summary=ours, detail=theirs)

    with override("zh-hans"):
        assert translated("Stop") == "停止"
        assert translated(quoting) == "服务器不认识该模型。 对方的说明：Stop"
        assert translated(f"{quoting} ") == "The server does not know this model. It said: Stop "


def test_braces_in_a_value_or_in_plain_text_are_only_text():
    said = '{"error": "{0.__class__}"'
    failure = RunFailure("x", "{summary} It said: {detail}", summary="No.", detail=said)

    with override("zh-hans"):
        assert translated(failure.message).endswith(said)
        assert translated(RunFailure("x", said).message) == said


def test_a_wording_survives_an_exception_a_child_process_and_json():
    wording = joined(
        "\n", ["", Wording("You can pin {limit} chats.", limit=3), "The file is empty."]
    )

    carried = pickle.loads(pickle.dumps(describe(ToolError(wording))))
    lines = lines_of(Wording.from_json(carried.to_json()))

    assert lines == ["You can pin 3 chats.", "The file is empty."]
    with override("zh-hans"):
        assert list(map(translated, lines)) == ["最多可以置顶 3 个对话。", "文件为空。"]
