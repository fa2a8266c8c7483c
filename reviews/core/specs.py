"""The single definition of each configurable thing, behind the config file, the forms and the stored versions."""

from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from agents.critics import copying
from agents.critics import fields as fields_check
from agents.fields import Shape
from agents.models.headers import check_headers
from agents.models.settings import ProviderSettings
from agents.reading import Format
from agents.recipe import Brief
from agents.references import Document
from agents.templates import Condition, paths_in
from agents.values import Slug, Value, invalid

from .comparisons import Comparison

DEFAULT_PROVIDER = "default"
ONE_SLOT_LIMITS = {"max_concurrency": 1, "timeout": 600}
"""Calls that queue up in a small server would time out there. In Redraft they can wait as long as it takes."""
OPENAI_MODEL = "gpt-4.1-mini"
SAMPLE_PROVIDER = "sample"
"""Built in: the demo's scripted model."""

COMMENTS_CRITIC = "reviewer-comments"
"""Built in: checks that a redraft follows the comments."""
FIELDS_CRITIC = fields_check.SLUG
STAGE_NAME = 60
BUILT_IN_CRITICS = {COMMENTS_CRITIC: "Follows the comments", FIELDS_CRITIC: "Fields", copying.SLUG: "Nothing copied"}


Name = Annotated[str, StringConstraints(max_length=100, strip_whitespace=True)]
Line = Annotated[str, StringConstraints(min_length=1, max_length=500, strip_whitespace=True)]
Email = Annotated[str, StringConstraints(pattern=r"^[^@\s]+@[^@\s]+$", to_lower=True, strip_whitespace=True)]


class ProviderSpec(ProviderSettings):
    slug: Slug = Field(title="Slug", description="The short name by which pipelines and critics refer to it.")
    name: Name = Field("", title="Name", description="What pages call it; the slug when empty.")
    api_key: str | None = Field(
        None,
        exclude=True,
        repr=False,
        title="API key",
        description="Stored encrypted and never shown again. Left out, it is kept unless the address changes.",
    )
    headers: dict[str, str] | None = Field(
        None,
        exclude=True,
        repr=False,
        title="Headers",
        description="Sent with every request, by name. Stored and kept as the key is; {} removes them.",
    )
    max_concurrency: int | None = Field(
        None, ge=1, le=10_000, title="Calls at once", description="Over all workers; no limit when empty."
    )
    requests_per_minute: int | None = Field(
        None, ge=1, le=1_000_000, title="Requests per minute", description="Spread evenly; no limit when empty."
    )

    @field_validator("slug")
    @classmethod
    def _not_reserved(cls, slug: str) -> str:
        if slug == SAMPLE_PROVIDER:
            raise ValueError("This name belongs to the built-in sample model. Choose another.")
        return slug

    @field_validator("base_url")
    @classmethod
    def _is_filled_in(cls, url: str) -> str:
        if "YOUR-RESOURCE" in url:
            raise ValueError("Put the name of your resource in place of YOUR-RESOURCE.")
        return url

    @field_validator("api_key")
    @classmethod
    def _fits_a_header(cls, key: str | None) -> str | None:
        key = key and key.strip()
        if key and not (key.isascii() and key.isprintable()):
            raise ValueError("A key has only plain ASCII characters, on one line.")
        return key

    @field_validator("headers")
    @classmethod
    def _can_be_sent(cls, headers: dict[str, str] | None) -> dict[str, str] | None:
        return headers and check_headers(headers)


class SecretSpec(Value):
    name: Slug = Field(title="Name", description="What critics, tools and agents call it.")
    value: str = Field(max_length=8000, exclude=True, repr=False, title="Value", description="It is never shown again.")

    @field_validator("value")
    @classmethod
    def _fits_a_header(cls, value: str) -> str:
        value = value.strip()
        if not (value and value.isascii() and value.isprintable()):
            raise ValueError("A secret has only plain ASCII characters, on one line, and is not empty.")
        return value


class ReferenceSpec(Value):
    slug: Slug = Field(title="Slug", description="The short name by which pipelines refer to it.")
    title: str = Field(
        "", max_length=200, title="Title", description="What people and models see; the slug when empty."
    )
    rules: bool = Field(
        False, title="Rules", description="Model critics check every draft against all of it, however long it is."
    )
    documents: tuple[Document, ...] = Field(
        min_length=1, title="Documents", description="Each with a title and a text, in place of one `text` or `file`."
    )

    @model_validator(mode="before")
    @classmethod
    def _one_text_is_one_document(cls, data: Any) -> Any:
        if not isinstance(data, dict) or "documents" in data:
            return data
        if not (isinstance(text := data.get("text"), str) and text.strip()):
            raise invalid(("text",), "Give its text, or a file.")
        document = {"title": data.get("title") or data.get("slug") or "Reference", "text": text}
        return {key: value for key, value in data.items() if key != "text"} | {"documents": [document]}


class InputSpec(Value):
    """How one input is asked for and shown. Inputs that the prompts use need no entry."""

    name: Name = Field(title="Name", description="As in the prompts and the API.")
    label: Name = Field("", title="Label", description="What people see; made from the name when empty.")
    help: str = Field("", title="Help", description="Shown under the field when someone submits an item.")
    required: bool | None = Field(
        None, title="Required", description="When empty, it is required if a prompt cannot do without it."
    )
    multiline: bool = Field(True, title="Several lines", description="Ask for it in a large text box.")


class StageSpec(Value):
    name: Annotated[str, StringConstraints(min_length=1, max_length=STAGE_NAME, strip_whitespace=True)] = Field(
        title="Name", description="Such as Editor, Legal or Client."
    )
    approvals: int = Field(1, ge=1, le=10, title="Approvals", description="How many people must approve in it.")
    reviewers: tuple[Email, ...] = Field(
        (), title="Reviewers", description="Only these people act in it; any reviewer or admin when empty."
    )
    when: Condition = Field("", title="Applies", description="Other drafts pass over this stage.")
    guest: bool = Field(
        False, title="Guests approve", description="Its reviewers send a link to someone with no account, who decides."
    )
    comments_to_writer: bool = Field(
        False, title="Guests’ comments go to the writer", description="When off, a reviewer reads them first."
    )
    review_guide: str = Field("", title="Review guide", description="What to check in this stage.")
    due_minutes: int | None = Field(
        None, ge=1, le=1_000_000, title="Due after", description="Minutes in this stage until an item is overdue."
    )

    @model_validator(mode="after")
    def _settings_fit(self) -> Self:
        if self.comments_to_writer and not self.guest:
            raise invalid(("comments_to_writer",), "This is only for a stage in which guests approve.")
        if not self.guest and 0 < len(set(self.reviewers)) < self.approvals:
            raise invalid(("reviewers",), f"{self.approvals} approvals need at least as many reviewers.")
        if unknown := {path[0] for path in paths_in(self.when)} - {"inputs", "fields", "metadata", "text"}:
            raise invalid(("when",), f"It sees inputs, fields, metadata and text, but no “{min(map(str, unknown))}”.")
        return self


class PipelineSpec(Brief):
    slug: Slug = Field(title="Slug", description="The short name in the API, commands and the config file.")
    name: Name = Field("", title="Name", description="What people see; the slug when empty.")
    description: str = Field("", title="Description", description="Tells submitters what it is for.")
    provider: Slug = Field(
        DEFAULT_PROVIDER, title="Provider", description="Runs the writer, and the critics that name no other."
    )
    model: Annotated[str, StringConstraints(max_length=200)] = Field(
        "", title="Model", description="The provider's default model when empty."
    )
    critics: tuple[Slug, ...] = Field((), title="Critics", description="Each checks every draft. None is fine too.")
    inputs: tuple[InputSpec, ...] = Field(
        (), title="Inputs", description="Labels and help. An input that a prompt uses needs no entry."
    )
    team_references: tuple[Slug, ...] = Field(
        (), title="The team’s references", description="Their slugs, which may also stand in `references`."
    )
    examples: int = Field(
        0,
        ge=0,
        le=10,
        title="Examples",
        description="How many similar approved items the writer sees. It puts one customer’s text in another’s prompt.",
    )
    title_input: Name = Field(
        "",
        title="Title input",
        description="Names an item in lists, such as ticket.subject; title, subject or the first input when empty.",
    )
    daily_budget: Decimal | None = Field(
        None, gt=0, title="Daily budget", description="In US dollars. Once it is spent, new items wait until tomorrow."
    )

    format: Format = Field("text", title="Format", description="How a draft without fields is shown and read by rules.")
    language: Name = Field("", title="Code language", description="For highlighting, when the format is code.")
    review_guide: str = Field("", title="Review guide", description="What to check; shown beside every draft.")
    rejection_reasons: tuple[Line, ...] = Field(
        (), title="Rejection reasons", description="Comments that reviewers can add with one click."
    )
    rewrite_instructions: tuple[Line, ...] = Field(
        (), title="Rewrite instructions", description="Offered for selected text, beside Shorter and Clearer."
    )
    reviewers: tuple[Email, ...] = Field(
        (), title="Reviewers", description="Only these people may decide; any reviewer or admin when empty."
    )
    check_comments: bool = Field(
        True, title="Check comments", description="After a rejection, a model checks that the redraft follows each one."
    )
    approvals: int = Field(1, ge=1, le=10, title="Approvals", description="How many people must approve a draft.")
    stages: tuple[StageSpec, ...] = Field(
        (),
        max_length=20,
        title="Stages",
        description="Passed in order, in place of one set of reviewers and approvals.",
    )
    several_stages: bool = Field(
        False, title="One person, several stages", description="Someone may approve a draft in more than one stage."
    )
    self_review: bool = Field(True, title="Self-review", description="People may decide on items they submitted.")
    undo_seconds: int = Field(
        5, ge=0, le=300, title="Undo window", description="Seconds before a decision in the browser takes effect."
    )
    max_rejections: int = Field(
        5, ge=1, le=100, title="Most rejections", description="After these, an item goes to the admins."
    )
    due_minutes: int | None = Field(
        None, ge=1, le=1_000_000, title="Due after", description="Minutes until an item is overdue; never when empty."
    )

    @property
    def shape(self) -> Shape:
        return Shape.model_construct(format=self.format, fields=self.fields)

    @property
    def path(self) -> tuple[StageSpec, ...]:
        """Its stages. `reviewers` and `approvals` are the short form of one, which has no name."""
        return self.stages or (StageSpec.model_construct(name="", reviewers=self.reviewers, approvals=self.approvals),)

    @property
    def writer_asks_model(self) -> bool:
        """False with no writer, and for a remote agent, which calls models of its own."""
        return bool(self.writer and self.writer.max_calls())

    @property
    def collects_approvals(self) -> bool:
        """Whether an approval may leave an item in review."""
        return bool(self.stages) or self.approvals > 1

    def stage(self, name: str) -> StageSpec | None:
        return next((stage for stage in self.path if stage.name == name), None)

    @model_validator(mode="after")
    def _stages_fit(self) -> Self:
        if self.stages and (self.reviewers or self.approvals > 1):
            raise invalid(("reviewers" if self.reviewers else "approvals",), "With stages, set this in each stage.")
        if self.stages and all(stage.when for stage in self.stages):
            raise invalid(("stages",), "One stage must have no condition, so that a person approves every draft.")
        for index, stage in enumerate(self.stages):
            if self.stage(stage.name) is not stage:
                raise invalid(("stages", index, "name"), f"The stage “{stage.name}” is listed twice.")
            comparison = Comparison.parse(stage.when)
            if comparison and comparison.subject.startswith("fields.") and not comparison.has_number:
                field = self.shape.field(comparison.subject.removeprefix("fields."))
                if field and field.type == "number":
                    message = f"Compare {field.title} with a plain number, such as 1000."
                    raise invalid(("stages", index, "when"), message)
            for name in (path[1] for path in paths_in(stage.when) if path[0] == "fields" and len(path) > 1):
                if (self.fields or self.writer) and not self.shape.field(name):
                    raise invalid(("stages", index, "when"), f"This pipeline has no field “{name}”.")
        return self

    @model_validator(mode="before")
    @classmethod
    def _no_task_means_no_writer(cls, data: Any) -> Any:
        asks_for_writing = not isinstance(data, dict) or {"task", "system", "writer"} & data.keys()
        return data if asks_for_writing else {**data, "writer": None}

    @model_validator(mode="before")
    @classmethod
    def _slugs_name_the_teams_references(cls, data: Any) -> Any:
        if not (isinstance(data, dict) and isinstance(given := data.get("references"), list)):
            return data
        named = data.get("team_references") or []
        if not isinstance(named, list | tuple):
            raise invalid(("team_references",), "Expected a list.")
        slugs = [each for each in given if isinstance(each, str)]
        own = [each for each in given if not isinstance(each, str)]
        return data | {"references": own, "team_references": [*named, *slugs]}

    @field_validator("critics", "reviewers", "team_references")
    @classmethod
    def _no_repeats(cls, values: tuple[str, ...]) -> tuple[str, ...]:
        if repeated := next((value for value in values if values.count(value) > 1), None):
            raise ValueError(f"{repeated} is listed twice.")
        return values


def as_config(spec: Value) -> dict[str, Any]:
    """A spec as the config file writes it: without secrets or defaults, its identifying keys first."""
    head = {key: getattr(spec, key) for key in ("slug", "name", "kind") if getattr(spec, key, None)}
    config = head | spec.model_dump(mode="json", exclude_defaults=True)
    if slugs := config.pop("team_references", None):
        config["references"] = [*slugs, *config.get("references", ())]
    return config
