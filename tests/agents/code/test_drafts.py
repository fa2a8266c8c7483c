import pytest

from agents import Draft, LastingFault
from agents.critics.code.diffs import Unusable
from agents.critics.code.drafts import read_base, read_change, read_report

BASE = {"a.py": "one\ntwo\nthree\n", "b.py": "old\n"}
PATCH = "--- a/a.py\n+++ b/a.py\n@@ -2,2 +2,2 @@\n two\n-three\n+3\n"


def read(text, base=None, **fields):
    return read_change(Draft(number=1, text=text, **fields), base or {}, "solution.py")


@pytest.mark.parametrize(
    "text",
    [
        "x = 1\n",
        "```python\nx = 1\n```",
        "Here it is:\n\n~~~\nx = 1\n~~~\n\nIt prints:\n```text\nsomething much longer\n```",
        "```py\nx = 1",
        "1. The code:\n   ```python\n   x = 1\n   ```",
        'x = 1\n```report\n{"confidence": 1}\n```',
    ],
)
def test_one_block_fenced_or_bare_becomes_the_module(text):
    assert read(text).files == {"solution.py": "x = 1\n"}


def test_a_fence_in_a_docstring_is_part_of_bare_code():
    code = '"""Use it so:\n```python\nadd(1, 2)\n```\n"""\nx = 1\n'
    assert read(code).files == {"solution.py": code}


def test_of_several_nameless_blocks_the_longest_is_taken_and_the_rest_are_counted():
    change = read("```python\nf()\n```\n```python\ndef f(): ...\n```")
    assert (change.files, change.unused_blocks) == ({"solution.py": "def f(): ...\n"}, 1)


@pytest.mark.parametrize(
    "text",
    [
        "```python pkg/m.py\nx = 1\n```",
        "```python:pkg/m.py\nx = 1\n```",
        '```python title="pkg/m.py"\nx = 1\n```',
        "### `pkg/m.py`\n\n```python\nx = 1\n```",
        "**File:** pkg/m.py\n```\nx = 1\n```",
        "<file>\npkg/m.py\nx = 1\n\n</file>",
    ],
)
def test_a_block_may_name_its_file(text):
    change = read(text, BASE)
    assert (change.added, change.files) == (["pkg/m.py"], BASE | {"pkg/m.py": "x = 1\n"})


def test_beside_attached_files_plain_text_is_only_a_note():
    change = read("I mended b.", BASE, files={"b.py": "new\n"})
    assert (change.added, change.changed, change.removed) == ([], ["b.py"], [])


@pytest.mark.parametrize("form", ["{}", "The fix:\n```diff\n{}```\nDone."])
def test_a_patch_adds_changes_and_removes(form):
    patch = PATCH + "--- a/b.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-old\n--- /dev/null\n+++ b/c.py\n@@ -0,0 +1 @@\n+new\n"
    change = read(form.format(patch), BASE)
    assert change.files == {"a.py": "one\ntwo\n3\n", "c.py": "new\n"}
    assert (change.added, change.changed, change.removed) == (["c.py"], ["a.py"], ["b.py"])


def test_a_patch_may_rename_be_off_by_some_lines_and_lack_the_last_newline():
    rename = "diff --git a/b.py b/c.py\nsimilarity index 100%\nrename from b.py\nrename to c.py\n"
    assert read(rename, BASE).files == {"a.py": BASE["a.py"], "c.py": "old\n"}
    patch = PATCH.replace("-2,2 +2,2", "-40,2 +40,2") + "\\ No newline at end of file\n"
    assert read(patch, BASE).files["a.py"] == "one\ntwo\n3"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PATCH.replace(" two", " four"), "does not apply to a.py"),
        (PATCH.replace("a.py", "z.py"), "not among the base files"),
        (PATCH.replace("-2,2 +2,2", "-2,9 +2,9"), "malformed"),
        (PATCH + "+four\n", "outside its hunks"),
        ("```diff\n-three\n+3\n```", "names no file"),
        ("--- /dev/null\n+++ b/a.py\n@@ -0,0 +1 @@\n+new\n", "exists already"),
        ("```python m.py\n1\n```\n```python m.py\n2\n```", "twice"),
    ],
)
def test_a_draft_that_gives_no_files_says_why(text, message):
    with pytest.raises(Unusable, match=message):
        read(text, BASE)


@pytest.mark.parametrize("path", ["../x.py", "/x.py", "p//x.py", "p\\x.py", ".git/config", "-p.py", "a.py/x", "x\n"])
def test_paths_stay_inside_the_project(path):
    with pytest.raises(Unusable):
        read("", BASE, files={path: ""})


@pytest.mark.parametrize("value", [{"m.py": "x\n"}, '{"m.py": "x\\n"}', "x\n", "```python m.py\nx\n```"])
def test_base_files_come_as_a_mapping_or_as_text(value):
    assert read_base(value, "base_files", "m.py") == {"m.py": "x\n"}


@pytest.mark.parametrize("value", [["m.py"], {"m.py": 1}, "{broken", {"../m.py": ""}])
def test_unusable_base_files_are_not_the_writers_fault(value):
    with pytest.raises(LastingFault, match="base_files"):
        read_base(value, "base_files", "m.py")


def test_the_attached_report_comes_before_one_in_the_text():
    text = '```python\nx\n```\n```json report\n{"confidence": 1}\n```'
    assert read_report(Draft(number=1, text=text)) == {"confidence": 1}
    assert read_report(Draft(number=1, text=text, report={"confidence": 0})) == {"confidence": 0}
    assert read_report(Draft(number=1, text="x")) is None
