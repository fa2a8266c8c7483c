from .calls import Calls


def log_without_text(calls: Calls) -> None:
    """For calls that belong to no item. They may quote items, and erasure could not find them."""
    for call in calls.log:
        call.messages = []
        call.reply = ""
        call.error = call.error and "The call failed."
    calls.save()
