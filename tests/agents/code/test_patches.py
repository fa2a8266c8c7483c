"""Each patch is also given to the real `git apply`."""

import difflib
import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.critics.code.diffs import Unusable
from agents.critics.code.patches import apply_patch
from tests.support.environment import program

TEXT = "one\ntwo\n\n"
BASE = {
    "a.py": TEXT,
    "b.py": "old\n",
    "pkg/a.py": TEXT,
    "é ü.py": TEXT,
    "my file.py": TEXT,
    "twice": "x\na\nb\nx\na\nb\n",
}
HUNK = "@@ -1,3 +1,3 @@\n-one\n+1\n two\n \n"
ADD = "@@ -0,0 +1 @@\n+new\n"
REMOVE = "@@ -1 +0,0 @@\n-old\n"
OCTAL = r"\303\251 \303\274.py"


def by_git(patch, files):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for name, text in files.items():
            (root / name).parent.mkdir(exist_ok=True)
            (root / name).write_bytes(text.encode())
        isolated = {
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_CEILING_DIRECTORIES": str(root.parent),
        }
        command = [program("git"), "apply"]
        if subprocess.run(command, input=patch.encode(), cwd=root, env=isolated, capture_output=True).returncode:
            return None
        return {str(path.relative_to(root)): path.read_bytes().decode() for path in root.rglob("*") if path.is_file()}


def by_us(patch, files):
    try:
        return apply_patch(patch, files)
    except Unusable:
        return None


def moved(verb, source, target):
    return f"diff --git a/{source} b/{target}\nsimilarity index 90%\n{verb} from {source}\n{verb} to {target}\n"


def test_a_hunk_with_no_context_after_it_changes_the_end_of_the_file():
    patch = "--- a/twice\n+++ b/twice\n@@ -2,2 +2,2 @@\n a\n-b\n+B\n"
    assert apply_patch(patch, BASE)["twice"] == "x\na\nb\nx\na\nB\n"


@pytest.mark.parametrize(
    "patch",
    [
        "--- a/twice\n+++ b/twice\n@@ -2,2 +2,2 @@\n a\n-b\n+B\n",
        f'diff --git "a/{OCTAL}" "b/{OCTAL}"\nindex 1..2 100644\n--- "a/{OCTAL}"\n+++ "b/{OCTAL}"\n{HUNK}',
        f'--- "a/{OCTAL}"\t2027-01-01 10:00:00\n+++ "b/{OCTAL}"\n{HUNK}',
        f"diff --git a/my file.py b/my file.py\n--- a/my file.py\t\n+++ b/my file.py\t\n{HUNK}",
        f"--- a.py.orig\t2027-01-01 10:00:00.000000000 +0100\n+++ a.py\t2027-01-02 10:00:00.000000000 +0100\n{HUNK}",
        f"--- a.py 2027-01-01 10:00:00\n+++ a.py.new 2027-01-02 10:00:00\n{HUNK}",
        f"--- a/pkg/a.py.orig\n+++ b/pkg/a.py\n{HUNK}",
        f"--- pkg/a.py\n+++ pkg/a.py\n{HUNK}",
        f"--- a.py\n+++ a.py\n{HUNK}--- pkg/a.py\n+++ pkg/a.py\n{HUNK}",
        f"--- a/a.py\n+++ b/a.py\n{HUNK.removesuffix(' ' + chr(10))}\n",
        f"Mend\n\n- a point\n---\n\ndiff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n{HUNK}-- \n2.39\n",
        f"--- a/a.py\n+++ b/a.py\n{HUNK}--- a/a.py\n+++ b/a.py\n@@ -2,2 +2,2 @@\n-two\n+2\n \n",
        f"--- a/c.py\n+++ b/c.py\n{ADD}",
        f"--- /dev/null\n+++ c.py\n{ADD}",
        f"--- a/b.py\n+++ b/b.py\n{REMOVE}",
        f"--- a/b.py\t2027-01-01 10:00:00 +0000\n+++ b/b.py\t1969-12-31 16:00:00.000000000 -0800\n{REMOVE}",
        f"diff --git a/b.py b/b.py\ndeleted file mode 100644\n--- a/b.py\n+++ /dev/null\n{REMOVE}",
        "diff --git a/new one.py b/new one.py\nnew file mode 100644\nindex 0000000..e69de29\n",
        "diff --git a/a.py b/a.py\nold mode 100644\nnew mode 100755\n",
        moved("rename", "a.py", "b.py") + moved("rename", "b.py", "a.py"),
        moved("rename", "a.py", "c.py") + f"--- a/a.py\n+++ b/c.py\n{HUNK}",
        f"--- a/a.py\n+++ b/a.py\n{HUNK}" + moved("copy", "a.py", "c.py"),
        f"diff --git a/a.py b/c.py\n--- a/a.py\n+++ b/c.py\n{HUNK}",
    ],
)
def test_a_patch_gives_what_git_gives(patch):
    assert apply_patch(patch, BASE) == by_git(patch, BASE)


@pytest.mark.parametrize(
    "patch",
    [
        "--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n",
        "--- a/twice\n+++ b/twice\n@@ -1,2 +1,2 @@\n-a\n+A\n b\n",
        "--- a/a.py\n+++ b/a.py\n@@ -1,3 +1,3 @@\n-one\n+1\n two\n",
        "--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,2 @@\n one\n two\n",
        "--- a/twice\n+++ b/twice\n@@ -1,2 +1,2 @@\n-x\n+X\n a\n\n@@ -6 +6 @@\n-b\n+B\n",
        f"diff --git a/c.py b/c.py\n--- /dev/null\n+++ b/c.py\n{ADD}",
        f"diff --git a/c.py b/c.py\nnew file mode 100644\n--- /dev/null\n+++ b/d.py\n{ADD}",
        f"diff --git a.py a.py\n--- a.py\n+++ a.py\n{HUNK}",
        f"--- a.py\n+++ a.py\n{HUNK}--- a/pkg/a.py\n+++ b/pkg/a.py\n{HUNK}",
        "--- a/a.py\n+++ /dev/null\n@@ -3 +0,0 @@\n-\n",
        "diff --git a/a.py b/a.py\nindex 1..2 100644\n",
        moved("rename", "a.py", "b.py"),
    ],
)
def test_a_patch_that_git_refuses_is_refused(patch):
    assert (by_us(patch, BASE), by_git(patch, BASE)) == (None, None)


lines = st.lists(st.sampled_from(["a\n", "b\n", "\n", "-- c\n", "++ d\r\n"]), max_size=12)


@settings(deadline=None, max_examples=150, derandomize=True)
@given(lines, lines, st.integers(0, 2), st.data())
def test_hunks_land_where_git_puts_them_in_a_file_that_has_changed(old, new, context, data):
    def file(lines):
        return "".join(lines).removesuffix(data.draw(st.sampled_from(["", "", "\n"]))).splitlines(keepends=True)

    old, new = file(old), file(new)
    diff = difflib.unified_diff(old, new, "a/f", "b/f", n=context)
    patch = "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in diff)
    at = data.draw(st.integers(0, len(old)))
    files = {"f": "".join([*old[:at], *data.draw(st.just([]) | st.just(old) | lines), *old[at:]])}
    assert by_us(patch, files) == by_git(patch, files)
