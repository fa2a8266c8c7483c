"""Everything on the Insights page, from one reading of the tallies."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from django.utils import timezone

from reviews.core.specs import BUILT_IN_CRITICS
from reviews.core.statistics import Rate
from reviews.models import Pipeline, PipelineVersion, Team, User
from reviews.models.insights import DayTally

from .advice import Advice, advise
from .figures import CriticRecord, Durations, Figures


class Period(NamedTuple):
    label: str
    short: str
    figures: Figures


class Part(NamedTuple):
    """One pipeline, or one version of the chosen pipeline."""

    label: str
    choice: str | int
    figures: Figures


class Report:
    def __init__(
        self, team: Team, *, pipeline: Pipeline | None = None, version: int | None = None, days: int | None = None
    ) -> None:
        self.team, self.pipeline, self.today = team, pipeline, timezone.localdate()
        self.pipelines = {each.pk: each for each in team.pipelines.select_related("current")}
        versions = PipelineVersion.objects.filter(pipeline__in=[pipeline.pk] if pipeline else self.pipelines)
        chosen = versions.filter(number=version) if version else versions
        part_of = dict(chosen.values_list("pk", "number" if pipeline else "pipeline"))
        tallies = DayTally.objects.filter(version__in=chosen)
        if days:
            tallies = tallies.filter(day__gt=self.today - timedelta(days=days))
        rows = list(tallies.values_list("version", "day", "counts"))
        self.since = min((day for _, day, _ in rows), default=self.today)
        span = (self.today - self.since).days
        self.unit = "day" if span < 14 else "week" if span < 182 else "month" if span < 1096 else "year"

        # Each tally is added once, into its cell; the much fewer cells then add up both ways.
        cells = defaultdict(list)
        for version_id, day, counts in rows:
            if version_id in part_of:
                cells[part_of[version_id], self._start(day)].append(counts)
        by_part, by_period = defaultdict(list), defaultdict(list)
        for (part, start), many in cells.items():
            summed = Figures(many).counts
            by_part[part].append(summed)
            by_period[start].append(summed)
        self._parts = {part: Figures(many) for part, many in by_part.items()}
        self.periods = [self._period(start, Figures(by_period[start])) for start in self._starts()]
        self.total = Figures(figures.counts for figures in self._parts.values())

    @property
    def parts(self) -> list[Part]:
        if self.pipeline:
            return [Part(f"Version {n}", n, self._parts[n]) for n in sorted(self._parts, reverse=True)]
        return [Part(each.name, each.slug, self._parts[pk]) for pk, each in self.pipelines.items() if pk in self._parts]

    @property
    def waiting(self) -> list[tuple[Period, Durations]]:
        return [(period, period.figures.waiting) for period in self.periods]

    @property
    def reviewing(self) -> list[tuple[Period, Durations]]:
        return [(period, period.figures.reviewing) for period in self.periods]

    @property
    def advice(self) -> list[Advice]:
        parts = {self.pipeline.pk: self.total} if self.pipeline else self._parts
        active = [(each, parts[pk]) for pk, each in self.pipelines.items() if pk in parts and not each.archived]
        return [each for pipeline, figures in active for each in advise(pipeline, figures, self._critic_names)]

    @property
    def critics(self) -> list[tuple[str, CriticRecord]]:
        return [(self._critic_names.get(critic.slug, critic.slug), critic) for critic in self.total.critics]

    @property
    def changed_fields(self) -> list[tuple[Pipeline, str, Rate, Rate]]:
        """By pipeline, those that are changed most first."""
        rows = []
        for key, (edited, commented) in self.total.changed_fields.items():
            number, _, name = key.partition(":")
            pipeline = self.pipelines[int(number)]
            field = pipeline.version.spec.shape.field(name)
            rows.append((pipeline, field.title if field else name, edited, commented))
        return sorted(rows, key=lambda row: (row[0].name, -row[2].hits - row[3].hits))

    @property
    def stages(self) -> list[tuple[Pipeline, str, Durations]]:
        """By pipeline, in the order of its stages. Those that it no longer has come last."""
        rows = []
        for key, times in self.total.stages.items():
            number, _, name = key.partition(":")
            pipeline, name = self.pipelines[int(number)], unquote(name)
            place = [*(stage.name for stage in pipeline.version.spec.stages), name].index(name)
            rows.append(((pipeline.name, place, name), (pipeline, name, times)))
        return [row for _, row in sorted(rows, key=lambda pair: pair[0])]

    @property
    def false_claims(self) -> list[tuple[str, Rate]]:
        """Those with the most false claims first."""
        rates = self.total.false_claims
        ids = [source.partition(":")[2] for source in rates if source.startswith("submitter:")]
        people = User.objects.in_bulk(ids)
        named = [(self._source_name(source, people), rate) for source, rate in rates.items()]
        return sorted(named, key=lambda each: (-each[1].hits, each[0]))

    @cached_property
    def _critic_names(self) -> dict[str, str]:
        return {**BUILT_IN_CRITICS, **dict(self.team.critics.values_list("slug", "name"))}

    def _source_name(self, source: str, people: Mapping[int, User]) -> str:
        kind, number, *model = source.split(":", 2)
        if kind == "submitter":
            return str(people.get(int(number), "The command line"))
        return f"The writer of {self.pipelines[int(number)]}" + (f" ({model[0]})" if model[0] else "")

    def _start(self, day: date) -> date:
        if self.unit == "week":
            return day - timedelta(days=day.weekday())
        return day if self.unit == "day" else day.replace(month=1 if self.unit == "year" else day.month, day=1)

    def _starts(self) -> Iterator[date]:
        step = timedelta(days={"day": 1, "week": 7, "month": 31, "year": 366}[self.unit])
        start = self._start(self.since)
        while start <= self.today:
            yield start
            start = self._start(start + step)

    def _period(self, start: date, figures: Figures) -> Period:
        day = f"{start.day} {start:%b}"
        label, short = {
            "day": (f"{start:%a} {day}", day),
            "week": (f"Week of {day}", day),
            "month": (f"{start:%B %Y}", f"{start:%b %Y}"),
            "year": (str(start.year), str(start.year)),
        }[self.unit]
        return Period(label, short, figures)
