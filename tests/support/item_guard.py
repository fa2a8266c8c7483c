"""Fails any test in which the app writes an item's row from outside the workflow."""

import re
import traceback

from tests.support.environment import ROOT

APP, WORKFLOW = str(ROOT / "reviews"), str(ROOT / "reviews/engine/workflow")
WRITES_AN_ITEM = re.compile(r'(INSERT INTO|UPDATE|DELETE FROM) "reviews_item" ')


def only_the_workflow_writes_items(execute, sql, parameters, many, context):
    if WRITES_AN_ITEM.match(str(sql)):
        files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(None))
        # The nearest caller counts, so a test may still arrange rows by hand.
        caller = next((file for file in files if file.startswith((APP, str(ROOT / "tests"))) and file != __file__), "")
        assert caller.startswith(WORKFLOW) or not caller.startswith(APP), f"{caller} writes an item's row"
    return execute(sql, parameters, many, context)


def watch(connection, **_):
    if only_the_workflow_writes_items not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, only_the_workflow_writes_items)
