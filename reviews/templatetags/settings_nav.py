from typing import Any

from django import template

from ..access import current_member
from ..team.sections import Section, sections_for

register = template.Library()


@register.simple_tag(takes_context=True)
def settings_sections(context: Any) -> list[tuple[Section, bool]]:
    """Each section that the person may open, and whether this page lies under it."""
    request = context["request"]
    return [(section, request.path.startswith(section.url)) for section in sections_for(current_member(request))]
