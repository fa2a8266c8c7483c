"""The reflex classifier: patterns first, then one short model call that may only pick a route or say "unsure"."""

from .asking import ask
from .matching import Matcher
from .routes import UNSURE, Argument, Route, Triage, Verdict

__all__ = ["UNSURE", "Argument", "Matcher", "Route", "Triage", "Verdict", "ask"]
