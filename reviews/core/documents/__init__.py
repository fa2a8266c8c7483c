"""The text of a PDF, Word, HTML, Markdown or text file, or of a zip of them.

A file is read by a process of its own, under limits on time and memory, so that no file can take a worker down.
"""

import subprocess
import sys
from pathlib import Path

from agents.references import Document
from agents.values import Value
from reviews.core.errors import Invalid

MOST_BYTES = 50_000_000
MOST_CHARACTERS = 20_000_000
SECONDS = 120
MEMORY = 2_000_000_000


class Read(Value):
    documents: tuple[Document, ...] = ()
    notes: tuple[str, ...] = ()
    """What was left out or guessed."""
    refusal: str = ""


def require_size(size: int) -> None:
    if size > MOST_BYTES:
        raise Invalid(f"It is larger than {MOST_BYTES // 1_000_000} MB. Split it.", field="file")


def read(name: str, content: bytes) -> Read:
    """Or `Invalid`, which says why not."""
    require_size(len(content))
    command = [sys.executable, "-m", f"{__name__}.converting", name.replace("\0", "")]
    root = Path(__file__).parents[len(__name__.split("."))]
    try:
        child = subprocess.run(command, input=content, capture_output=True, timeout=SECONDS, cwd=root, check=True)
    except subprocess.TimeoutExpired:
        raise Invalid(f"Reading it takes more than {SECONDS} seconds. Split it.", field="file") from None
    except subprocess.CalledProcessError:
        raise Invalid("It is damaged, or reading it takes too much memory.", field="file") from None
    found = Read.model_validate_json(child.stdout)
    if found.refusal:
        raise Invalid(found.refusal, field="file")
    return found
