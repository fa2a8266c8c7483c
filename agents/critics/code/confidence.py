"""One figure for how well the evidence supports a draft. docs/code-critic.md gives the formula."""

from collections.abc import Sequence

from .checks import Check

WEIGHTS = {"files": 0.15, "tests": 0.55, "inspection": 0.2, "speed": 0.1}


def confidence(checks: Sequence[Check], false_claim_rate: float | None) -> float:
    ran = [check for check in checks if check.outcome != "skipped"]
    figure = sum(WEIGHTS[check.name] * _score(check) for check in ran) / sum(WEIGHTS[check.name] for check in ran)
    if any(check.outcome != "pass" for check in ran):
        figure /= 2
    if any(check.false_claims for check in ran):
        figure /= 2
    return round(figure * (1 - (false_claim_rate or 0) / 2), 2)


def _score(check: Check) -> float:
    if check.name == "tests":
        # One test that passes shows less than twenty do.
        return check.details.get("passed", 0) / (check.details.get("total", 0) + 1)
    if check.outcome != "pass":
        return 0
    return 0.75 if check.findings else 1
