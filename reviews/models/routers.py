import hashlib
from datetime import datetime
from functools import lru_cache

from django.db import models
from django.db.models import Q
from django.utils import timezone

from reviews.core.router_specs import RouterSpec

from .items import Item
from .teams import Team, User
from .versions import Version


class Router(models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="routers")
    slug = models.SlugField(max_length=64)
    name = models.CharField(max_length=200)
    current = models.ForeignKey("RouterVersion", models.PROTECT, null=True, related_name="+")
    archived = models.BooleanField(default=False)
    """No new event is taken."""
    received = models.PositiveBigIntegerField(default=0)
    """The number of its newest event."""
    received_at = models.DateTimeField(null=True)
    last_rank = models.BigIntegerField(default=0)
    """The place of its newest question among all routers' steps."""

    failure = models.TextField(blank=True)
    """What last went wrong with its model, while no call has worked since."""
    failing_since = models.DateTimeField(null=True)
    failed_at = models.DateTimeField(null=True)
    probe_at = models.DateTimeField(null=True)
    """When one waiting event may try the failing model again."""

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["team", "slug"], name="router_slug_is_unique")]

    def __str__(self) -> str:
        return self.name

    @property
    def version(self) -> "RouterVersion":
        assert self.current, "null only inside the transaction that creates the router"
        return self.current

    def locked(self) -> "Router":
        """This router as it is now, locked until the transaction ends."""
        return Router.objects.select_related("team").select_for_update(of=["self"], no_key=True).get(pk=self.pk)


class RouterVersion(Version):
    router = models.ForeignKey(Router, models.CASCADE, related_name="versions")

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["router", "number"], name="router_version_is_unique")]

    @property
    def spec(self) -> RouterSpec:
        return _spec(self, self.created_at)


@lru_cache(maxsize=128)
def _spec(version: RouterVersion, created_at: datetime) -> RouterSpec:
    # The time is in the key because a rolled-back id can be used again.
    return RouterSpec.model_validate(version.config)


class DecidedBy(models.TextChoices):
    PATTERN = "pattern"
    MODEL = "model"
    REUSE = "reuse", "Earlier answer"
    PERSON = "person", "Earlier correction"
    FALLBACK = "fallback"
    """Nothing decided: there is no model, or it did not answer."""


class Question(models.Model):
    """One text for the model. Identical events wait for the same call, and later ones reuse its answer."""

    version = models.ForeignKey(RouterVersion, models.CASCADE, related_name="questions", db_index=False)
    digest = models.CharField(max_length=64)
    route = models.CharField(max_length=64, blank=True)
    """Empty until it is answered."""
    arguments = models.JSONField(default=dict)
    reason = models.TextField(blank=True)
    model = models.CharField(max_length=200, blank=True)
    corrected = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "digest"], name="text_is_asked_once")]

    @staticmethod
    def digest_of(text: str) -> str:
        return hashlib.sha256(text.encode()).hexdigest()


class Reaction(models.Model):
    """One alert or item, and how many events it stands for."""

    router = models.ForeignKey(Router, models.CASCADE, related_name="reactions", db_index=False)
    route = models.CharField(max_length=64)
    action = models.CharField(max_length=8)
    by_window = models.BooleanField(default=False)
    identity = models.CharField(max_length=64)
    """A hash of what its events have in common."""
    item = models.OneToOneField(Item, models.CASCADE, null=True, related_name="reaction")
    alert = models.JSONField(default=dict)
    """What its first alert said."""
    note = models.TextField(blank=True)
    count = models.PositiveBigIntegerField(default=0)
    late = models.PositiveBigIntegerField(default=0)
    """Those of `count` that came after its item was decided or its last alert was sent."""
    until = models.DateTimeField(null=True)
    """Events join it until then, and also while its item waits. None once that time is over."""
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["router", "identity"], name="reaction_by_identity"),
            models.Index(fields=["until"], name="reaction_running", condition=Q(until__isnull=False)),
        ]


class Excerpt(models.Model):
    """An event whose text was copied into a reaction's alert or item. Erasure follows these from an item to its alerts.

    It names the event by its number, since an item and an alert can both outlive the event.
    """

    reaction = models.ForeignKey(Reaction, models.CASCADE, related_name="excerpts")
    number = models.PositiveBigIntegerField(db_index=True)


class RoutedEventQuerySet(models.QuerySet["RoutedEvent"]):
    def with_details(self) -> "RoutedEventQuerySet":
        return self.select_related("correction").prefetch_related("version", "reaction__item", "burst__item")


class RoutedEvent(models.Model):
    router = models.ForeignKey(Router, models.CASCADE, related_name="events", db_index=False)
    version = models.ForeignKey(RouterVersion, models.CASCADE, related_name="+", db_index=False)
    number = models.PositiveBigIntegerField()
    external_id = models.CharField(max_length=255, null=True)  # noqa: DJ001
    """None rather than empty: only then does SQLite look ids up in the partial index instead of reading all of it."""
    text = models.TextField()
    key = models.CharField(max_length=255, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    question = models.ForeignKey(Question, models.DO_NOTHING, null=True, related_name="events", db_index=False)
    """Set only while it waits for the model."""
    route = models.CharField(max_length=64, blank=True)
    """Empty while it waits."""
    arguments = models.JSONField(default=dict)
    reason = models.TextField(blank=True)
    """Why it is unsure."""
    decided_by = models.CharField(max_length=8, choices=DecidedBy, blank=True)
    model = models.CharField(max_length=200, blank=True)
    latency_ms = models.PositiveIntegerField(default=0)
    """From intake to its action."""
    model_ms = models.PositiveIntegerField(default=0)
    cost = models.DecimalField(max_digits=16, decimal_places=8, null=True, default=0)
    """US dollars; None when the price is unknown."""

    reaction = models.ForeignKey(Reaction, models.SET_NULL, null=True, related_name="events", db_index=False)
    burst = models.ForeignKey(Reaction, models.SET_NULL, null=True, related_name="burst_events", db_index=False)
    """The reaction of its route's window."""
    watched = models.BooleanField(default=False)
    """It counts toward a window that has not fired."""

    objects = RoutedEventQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["router", "number"], name="routed_number_is_unique"),
            models.UniqueConstraint(
                fields=["router", "external_id"], condition=Q(external_id__isnull=False), name="routed_id_is_unique"
            ),
        ]
        # Most events are in none of the partial indexes, which keeps intake fast.
        indexes = [
            models.Index(fields=["router", "route", "number"], name="routed_by_route"),
            models.Index(fields=["created_at"], name="routed_by_age"),
            models.Index(fields=["question"], name="routed_waiting", condition=Q(question__isnull=False)),
            models.Index(fields=["reaction", "number"], name="routed_by_reaction", condition=Q(reaction__isnull=False)),
            models.Index(fields=["burst", "number"], name="routed_by_burst", condition=Q(burst__isnull=False)),
            models.Index(fields=["router", "key", "created_at"], name="routed_watched", condition=Q(watched=True)),
        ]

    @property
    def pattern(self) -> str:
        """The one that decided, if any."""
        route = self.version.spec.route(self.route) if self.decided_by == DecidedBy.PATTERN else None
        return route.pattern if route else ""

    @property
    def argument_list(self) -> list[tuple[str, str]]:
        """For templates, where an argument named `items` would hide the dictionary's method."""
        return list(self.arguments.items())


class Correction(models.Model):
    """The route that a reviewer says an event belongs on. The event keeps what the router decided."""

    event = models.OneToOneField(RoutedEvent, models.CASCADE, related_name="correction")
    route = models.CharField(max_length=64)
    arguments = models.JSONField(default=dict)
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    reaction = models.ForeignKey(Reaction, models.SET_NULL, null=True, related_name="corrections")
    """Set when the reviewer had the right route's action carried out."""
    created_at = models.DateTimeField(default=timezone.now)


class Tally(models.Model):
    """Running totals. They change in the transaction that changes the events, and outlive their pruning."""

    router = models.ForeignKey(Router, models.CASCADE, related_name="tallies", db_index=False)
    route = models.CharField(max_length=64, blank=True)
    """Empty for the events that wait for the model."""
    decided_by = models.CharField(max_length=8, choices=DecidedBy, blank=True)
    count = models.BigIntegerField(default=0)
    corrected = models.BigIntegerField(default=0)
    unpriced = models.BigIntegerField(default=0)
    cost = models.DecimalField(max_digits=16, decimal_places=8, default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["router", "route", "decided_by"], name="tally_is_unique")]
