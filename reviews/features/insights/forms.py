from collections.abc import Mapping
from typing import Any

from django import forms

from reviews.models import Pipeline, Team
from reviews.models.insights import AutoApproval

PERIODS = {"7": "Last 7 days", "30": "Last 30 days", "90": "Last 90 days", "365": "Last 12 months", "all": "All time"}
USUAL_PERIOD = "90"


class ScopeForm(forms.Form):
    """Which items the page is about. `of` names the pipeline that `version` was chosen for."""

    def __init__(self, team: Team, parameters: Mapping[str, Any]) -> None:
        given = {name: parameters.get(name, "") for name in ("pipeline", "version")}
        if parameters.get("of", given["pipeline"]) != given["pipeline"]:
            given["version"] = ""
        super().__init__(given | {"period": parameters.get("period") or USUAL_PERIOD})
        pipelines = {each.slug: each for each in team.pipelines.select_related("current")}
        self.chosen: Pipeline | None = pipelines.get(given["pipeline"])
        numbers = range(self.chosen.versions.count(), 0, -1) if self.chosen else ()
        choices = {
            "pipeline": {"": "All pipelines", **{slug: each.name for slug, each in pipelines.items()}},
            "version": {"": "All versions", **{str(number): f"Version {number}" for number in numbers}},
            "period": PERIODS,
        }
        for name, options in choices.items():
            self.fields[name] = forms.ChoiceField(
                choices=options,
                required=False,
                widget=forms.Select({"data-submit-on-change": True}),
                error_messages={"invalid_choice": f"There is no {name} “%(value)s” here. Choose another."},
            )

    def scope(self) -> dict[str, Any]:
        version, period = self.cleaned_data["version"], self.cleaned_data["period"]
        return {"pipeline": self.chosen, "version": int(version or 0), "days": None if period == "all" else int(period)}


class TermsForm(forms.Form):
    tolerance = forms.DecimalField(
        label="Tolerated miss rate (%)",
        help_text="The share of passed drafts that you accept going out although a person would have stepped in.",
        min_value=0.5,
        max_value=50,
        decimal_places=1,
    )
    sample_rate = forms.IntegerField(
        label="Spot checks (%)",
        help_text="The share that still goes to people, chosen at random. More shows a change sooner.",
        min_value=2,
        max_value=100,
    )
    most_waiting = forms.IntegerField(
        label="Most spot checks waiting",
        help_text="While this many are undecided, nothing is approved automatically.",
        min_value=1,
        max_value=1000,
    )

    def __init__(self, setting: AutoApproval, data: Mapping[str, Any] | None = None) -> None:
        shares = {name: f"{getattr(setting, name) * 100:g}" for name in ("tolerance", "sample_rate")}
        super().__init__(data, initial={**shares, "most_waiting": setting.most_waiting})

    def terms(self) -> dict[str, Any]:
        given = self.cleaned_data
        return given | {"tolerance": float(given["tolerance"] / 100), "sample_rate": given["sample_rate"] / 100}
