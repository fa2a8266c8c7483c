"""The buttons of notes and of guests' links."""

from django.conf import settings
from django.urls import reverse

from reviews.core.errors import Conflict
from reviews.engine.workflow import guests, notes
from reviews.features.review import unsent
from reviews.features.review.command import Outcome, ReviewCommand, SentLink
from reviews.features.review.form_values import read_number
from reviews.models.review import PassageComment
from reviews.web.mail import public_url, send_now


def note(command: ReviewCommand) -> Outcome:
    """The argument, if any, is the note that it answers."""
    reply_to = command.argument
    quote, field = ("", "") if reply_to else (command.text("say_quote"), command.text("say_field"))
    text = command.text(f"say_{reply_to or 'note'}")
    told = notes.add(command.member, command.item, text, quote=quote, field=field, reply_to=reply_to)
    return Outcome(message=f"Note added for {', '.join(str(each.user) for each in told)}" if told else "Note added")


def resolve(command: ReviewCommand) -> None:
    notes.resolve(command.member, command.item, command.argument)


def reopen(command: ReviewCommand) -> None:
    notes.resolve(command.member, command.item, command.argument, resolved=False)


def pass_on(command: ReviewCommand) -> None:
    """Copy what a guest asked for into the reviewer's comments, where they can change it before a writer sees it."""
    notes.resolve(command.member, command.item, command.argument)
    asked = command.item.notes.filter(public_id=command.argument, guest__isnull=False).first()
    if asked is None:
        raise Conflict("Only a guest’s comment can be passed on.")
    edit = unsent.load(command.member, command.item)
    if asked.field:
        edit.passage_comments.append(PassageComment(text=asked.text, quote="", finding="", field=asked.field))
    else:
        edit.comment = "\n".join(filter(None, [edit.comment, asked.text]))
    unsent.store(edit)


def invite(command: ReviewCommand) -> Outcome:
    if command.typed.edited:
        raise Conflict("The guest would not see your edit. Send it or discard it first.")
    link, token = guests.invite(
        command.member,
        command.item,
        command.text("say_guest"),
        revision=command.revision,
        message=command.text("say_invite"),
        days=read_number(command.data, "days", guests.DAYS),
    )
    address, team = public_url(command.request, reverse("guest", args=[token])), command.member.team
    if not settings.EMAIL_URL:
        return Outcome(sent_link=SentLink(link.email, address, ""))
    context = {"link": link, "team": team, "address": address}
    was_sent = send_now(link.email, f"{team} asks for your approval", "review/guest_email.txt", context)
    return Outcome(sent_link=SentLink(link.email, address, "sent" if was_sent else "failed"))


def withdraw(command: ReviewCommand) -> Outcome:
    guests.withdraw(command.member, command.item, command.argument)
    return Outcome(message="The link no longer works.")
