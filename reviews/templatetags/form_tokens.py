"""Replaces Django's `{% csrf_token %}`. No form works without that tag, so none can forget its team or its token."""

import secrets

from django import template
from django.template import Context
from django.utils.html import format_html_join

from reviews.web.access import MEMBER_FIELD, current_member
from reviews.web.once import TOKEN_FIELD

register = template.Library()


@register.simple_tag(takes_context=True)
def csrf_token(context: Context) -> str:
    fields = {"csrfmiddlewaretoken": context.get("csrf_token", ""), TOKEN_FIELD: secrets.token_hex(16)}
    request = context.get("request")
    member = current_member(request) if request else None
    if member:
        fields[MEMBER_FIELD] = member.public_id
    return format_html_join("", '<input type="hidden" name="{}" value="{}">', fields.items())
