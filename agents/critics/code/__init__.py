"""The `code` critic: four checks of a draft's code, and of what its writer claims about it."""

from .critic import CodeCritic

__all__ = ["CodeCritic"]
