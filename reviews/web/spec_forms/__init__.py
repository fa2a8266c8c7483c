"""Forms generated from the pydantic specs, so that a new setting or kind needs no form code.

A form is a tree of controls over one stored entry. A control that was not touched gives back its stored value
exactly, whatever a browser did to its line breaks, and a key that has no control is kept.
"""

from .controls import Choice
from .form import REST, Section, SpecForm
from .kinds import describe
from .reading import Hint

__all__ = ["REST", "Choice", "Hint", "Section", "SpecForm", "describe"]
