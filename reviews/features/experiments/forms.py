from typing import Any

from django import forms

from reviews.engine.config.live_trials import MOST_PERCENT
from reviews.engine.studies.experiments import MOST_ITEMS, USUAL_ITEMS
from reviews.models.experiments import Experiment


class SavedSetField(forms.ModelChoiceField):
    def label_from_instance(self, obj: Any) -> str:
        return obj.set_name


class ItemsForm(forms.Form):
    size = forms.IntegerField(label="The last decided items", min_value=1, max_value=MOST_ITEMS, initial=USUAL_ITEMS)

    def __init__(self, experiment: Experiment, data: Any = None, **options: Any) -> None:
        super().__init__(data, **options)
        sets = Experiment.objects.filter(version__pipeline=experiment.version.pipeline_id).exclude(set_name="")
        if sets.exists():
            self.fields["saved"] = SavedSetField(
                sets, label="Or a saved set", required=False, to_field_name="public_id", empty_label="None"
            )


class SetForm(forms.Form):
    set_name = forms.CharField(label="Keep these items as a set named", max_length=100, required=False)


class TrialForm(forms.Form):
    percent = forms.IntegerField(label="Share of new items (%)", min_value=1, max_value=MOST_PERCENT, initial=20)
