"""The files check: what the draft really adds, changes and removes, against what is allowed and claimed."""

import sys

from ...words import counted
from .checks import Check, Subject
from .runners import PYTEST, matches

_TAKEN_NAMES = sys.stdlib_module_names | {"pytest", "_pytest", "pluggy"}


def check_files(check: Check, subject: Subject, *, allow: tuple[str, ...], module_file: str) -> None:
    change = subject.change
    actual = {"added": change.added, "changed": change.changed, "removed": change.removed}
    check.details = dict(actual)
    check.summary = ", ".join(f"{len(paths)} {verb}" for verb, paths in actual.items() if paths) or "Nothing changes"
    touched = [*change.written, *change.removed]
    if not touched:
        check.block("The draft changes no file.", "Send the code that the task asks for.")
    for path in touched:
        if path in subject.pipeline_tests and change.files.get(path) == subject.pipeline_tests[path]:
            continue
        if subject.is_protected(path):
            check.block(f"{path} is protected: a draft cannot add, replace or remove it.", "Leave this file out.")
        elif allow and not matches(path, allow):
            check.block(f"{path} is not among the files that may change ({', '.join(allow)}).", "Leave it as it is.")
        elif subject.runner is PYTEST and path in change.added and path != module_file and _shadows(path):
            check.block(f"{path} takes the name of a module that the tests may rely on.", "Give it another name.")
    if change.unused_blocks:
        check.suggest(
            f"The text has {counted(change.unused_blocks, 'more block')} of code outside any file, which no check saw.",
            "Leave examples out, or name each block's file.",
        )
    _compare(check, subject, actual)


def _shadows(path: str) -> bool:
    name = path.removeprefix("src/").removesuffix("/__init__.py").removesuffix(".py")
    return path.endswith(".py") and name in _TAKEN_NAMES - {"__main__"}


def _compare(check: Check, subject: Subject, actual: dict[str, list[str]]) -> None:
    report = subject.report
    claimed = {"added": report.files_added, "changed": report.files_changed, "removed": report.files_removed}
    if all(paths is None for paths in claimed.values()):
        return
    verbs = {path: verb for verb, paths in actual.items() for path in paths}
    named = {path.removeprefix("./"): verb for verb, paths in claimed.items() for path in paths or ()}
    for path, verb in named.items():
        really = verbs.get(path)
        # An agent that keeps one list means by "changed" every file that it touched.
        if really != verb and not (verb == "changed" and really and claimed[really] is None):
            truth = really or ("unchanged" if path in subject.change.base else "not in the draft")
            check.refute(f"Claimed to be {verb}, but is {truth}: {path}")
    for path, verb in verbs.items():
        if path not in named:
            check.refute(f"Left out of the report, but is {verb}: {path}")
