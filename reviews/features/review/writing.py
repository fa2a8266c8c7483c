"""What the loop is doing with an item at this moment."""

from typing import Any

from django.utils import timezone

from reviews.engine.steps import watching
from reviews.engine.workflow.item_steps import DRAFT
from reviews.models import Item, State

from .checks import check_name

NOTHING_YET = {"base": 0, "passages": [], "whole": ""}


def progress(item: Item) -> dict[str, Any] | None:
    step = item.steps.filter(kind=DRAFT.name).first()
    if step is None:
        return None
    # A redraft that was written in the undo window waits in its step.
    seen = step.args.get("preview") or watching.watch(step)
    running = [check_name(item, slug) for slug in seen.get("checking", ())]
    passages = seen.get("passages", ())
    is_checking = item.state == State.CHECKING or running
    if is_checking:
        status = f"Checking: {', '.join(running)}." if running else "The critics are checking this draft."
    elif passages and not passages[-1]["at"]["field"]:
        extent = "one passage" if len(passages) == 1 else f"{len(passages)} passages"
        status = f"The model is rewriting {extent}."
    else:
        status = f"The model is writing the {'next' if item.shown_id or seen.get('base') else 'first'} draft."
    return {
        "status": status,
        "seconds": max(0, int((timezone.now() - step.created_at).total_seconds())),
        "waits": not step.worker and step.run_at > timezone.now(),
        "preview": None if is_checking else {name: seen.get(name, empty) for name, empty in NOTHING_YET.items()},
    }
