"""Files as LibreOffice saves them, and files that cannot be read."""

import io
import zipfile
from pathlib import Path

import pypdfium2
import pytest

from reviews.core import documents
from reviews.core.errors import Invalid

FILES = Path(__file__).parent / "files"
IN_ORDER = """Returns|Café crème, Größe, niño.|Product Days Lamp 14 Shade 30|First, the left column opens with a
sentence that is long enough to run over several of its lines.|Second|
Third|Fourth|退货期限为十四天。返品は十四日以内です。"""


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def without_text():
    pdf = pypdfium2.PdfDocument.new()
    pdf.new_page(200, 200)
    pdf.save(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize("name", ["guide.pdf", "guide.docx", "guide.html"])
def test_tables_columns_accents_and_cjk_are_read_in_order(name):
    (document,) = documents.read(name, (FILES / name).read_bytes()).documents
    text = " ".join(document.text.replace("|", " ").replace("---", " ").split())
    places = [text.index(" ".join(part.split())) for part in IN_ORDER.split("|")]
    assert places == sorted(places)


def test_a_zip_gives_each_of_its_documents_and_says_what_it_left_out():
    files = {
        "help/Opening_hours.TXT": "Café: 9 à 17 h, fermé le dimanche.\r\nMerci.".encode("utf-16"),
        "help/a.html": "<title>x</title><nav>Menu</nav><h1>Returns</h1><script>alert(1)</script><p>14 days.",
        "help/logo.png": "x",
        "__MACOSX/help/._a.html": "\0",
    }
    read = documents.read("help.zip", zipped(files))
    assert [(each.title, each.text) for each in read.documents] == [
        ("Opening hours", "Café: 9 à 17 h, fermé le dimanche.\nMerci."),
        ("Returns", "# Returns\n\n14 days."),
    ]
    assert read.notes == ("Files of other kinds were left out (1): .png.",)


@pytest.mark.parametrize(
    ("name", "content", "why"),
    [
        ("scan.pdf", without_text, "as a scan does"),
        ("locked.pdf", (FILES / "locked.pdf").read_bytes, "password"),
        ("all.zip", lambda: zipped({"scan.pdf": without_text()}), "scan.pdf: It has no text"),
        ("old.docx", lambda: b"\xd0\xcf\x11\xe0", "password"),
        ("cut.pdf", lambda: b"%PDF-1.7", "damaged"),
        ("long.txt", lambda: b"word " * 200_001, "too much text"),
        ("many.zip", lambda: zipped({f"{number}.txt": "x" for number in range(5001)}), "more than 5,000 files"),
        ("slides.pptx", lambda: b"x", "kind of file"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_reason(name, content, why):
    with pytest.raises(Invalid, match=why):
        documents.read(name, content())


def test_reading_has_a_time_limit(monkeypatch):
    monkeypatch.setattr(documents, "SECONDS", 0.001)
    with pytest.raises(Invalid, match="takes more than"):
        documents.read("a.txt", b"Hello")
