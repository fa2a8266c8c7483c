from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from reviews.core.errors import Refused
from reviews.core.tables.table import MAX_BYTES, MAX_ROWS, Options, check_size
from reviews.engine.workflow.column_mapping import targets
from reviews.models import Pipeline, Team
from reviews.models.imports import Import

from .checking import Report

ENCODINGS = {
    "": "Work it out",
    "UTF-8": "UTF-8",
    "UTF-16-LE": "UTF-16",
    "Windows-1252": "Western (Windows)",
    "Mac-Roman": "Western (Mac)",
    "Windows-1250": "Central European",
    "Windows-1251": "Cyrillic",
    "Windows-1253": "Greek",
    "Windows-1254": "Turkish",
    "Windows-1255": "Hebrew",
    "Windows-1256": "Arabic",
    "Windows-1257": "Baltic",
    "GB18030": "Chinese, simplified",
    "Big5": "Chinese, traditional",
    "CP932": "Japanese",
    "CP949": "Korean",
}


class UploadForm(forms.Form):
    pipeline: "forms.ModelChoiceField[Pipeline]" = forms.ModelChoiceField(None, to_field_name="slug", empty_label=None)
    file = forms.FileField(
        help_text=f"CSV, TSV, xlsx, JSON or JSON Lines, up to {MAX_BYTES // 1_000_000} MB and {MAX_ROWS:,} rows.",
        widget=forms.FileInput(
            {"accept": ".csv,.tsv,.tab,.txt,.xlsx,.xlsm,.json,.jsonl,.ndjson", "data-limit": MAX_BYTES}
        ),
        error_messages={"required": "Choose a file.", "empty": "The file is empty."},
    )

    def __init__(self, team: Team, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.pipelines = team.pipelines.filter(archived=False).select_related("current")
        self.fields["pipeline"].queryset = self.pipelines  # type: ignore[attr-defined]

    def clean_file(self) -> UploadedFile:
        try:
            check_size(self.cleaned_data["file"].size)
        except Refused as refusal:
            raise forms.ValidationError(refusal.message) from None
        return self.cleaned_data["file"]


class OptionsForm(forms.Form):
    """How the file is read, and a choice for each of its columns."""

    header_row = forms.IntegerField(
        min_value=0,
        max_value=1000,
        required=False,
        help_text="0 if the file has none.",
        widget=forms.NumberInput({"placeholder": "Work it out"}),
    )
    sheet = forms.CharField(
        max_length=100,
        required=False,
        help_text="Of a workbook.",
        widget=forms.TextInput({"placeholder": "Work it out"}),
    )
    encoding = forms.ChoiceField(choices=list(ENCODINGS.items()), required=False, help_text="Of a text file.")

    def __init__(self, upload: Import, report: Report, data: Any = None) -> None:
        self.before = Options(**upload.options)
        self.columns = [column for column, _ in report.columns]
        self.departures = report.departures
        super().__init__(data, initial=self.before.model_dump())
        choices = list(targets(upload.pipeline.version).items())
        for index, (column, target) in enumerate(report.columns):
            self.fields[f"column_{index}"] = forms.ChoiceField(
                choices=choices,
                initial=target,
                widget=forms.Select({"aria-label": f"Use {column} as"}),
            )

    def column_fields(self) -> list[tuple[str, forms.BoundField]]:
        return [(column, self[f"column_{index}"]) for index, column in enumerate(self.columns)]

    def options(self) -> Options:
        reading = {name: self.cleaned_data[name] for name in ("header_row", "sheet", "encoding")}
        columns = {column: self.cleaned_data[field.name] for column, field in self.column_fields()}
        if all(value == getattr(self.before, name) for name, value in reading.items()):
            return Options(**reading, columns=columns, earlier=self.before.earlier)
        # Read in another way, the file may have other columns. The choices hold for those that it still has.
        changed = {column: columns[column] for column, field in self.column_fields() if field.name in self.changed_data}
        return Options(**reading, earlier=self.before.earlier | self.departures | changed)
