import re

from reviews.api import schemas, waiting
from reviews.core import limits
from reviews.core.event_types import WEBHOOK_EVENTS
from reviews.core.tables import table
from tests.reviews.api.contract import current
from tests.support.environment import ROOT


def test_the_limits_table_states_the_limits_in_force(settings):
    section = (ROOT / "docs/api.md").read_text().partition("## Limits")[2]
    stated = [int(figure.replace(",", "")) for figure in re.findall(r"\| ([\d,]+)[a-z ]* \|$", section, re.MULTILINE)]
    query = {each["name"]: each["schema"] for each in current()["paths"]["/api/v1/items"]["get"]["parameters"]}
    assert stated == [
        *(settings.REDRAFT_API_RATE, settings.DATA_UPLOAD_MAX_MEMORY_SIZE, schemas.BATCH),
        *(limits.TEXT, limits.METADATA, limits.COMMENT, limits.EXTERNAL_ID, limits.PRIORITY, limits.DEPTH),
        *(query["limit"]["maximum"], waiting.LONGEST, table.MAX_BYTES, table.MAX_ROWS, table.MAX_COLUMNS),
    ]


def test_every_route_and_webhook_event_is_in_the_docs():
    routes = [f"{verb.upper()} {path[7:]}" for path, operations in current()["paths"].items() for verb in operations]
    docs = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    assert [name for name in (*routes, *WEBHOOK_EVENTS) if f"`{name}`" not in docs] == []
