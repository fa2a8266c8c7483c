"""The process that reads one file: its bytes come in on standard input, and a `Read` goes out as JSON."""

import io
import re
import sys
import unicodedata
import zipfile
from pathlib import PurePosixPath

import mammoth
import pypdfium2
from bs4 import BeautifulSoup
from markdownify import MarkdownConverter

from agents.references import DOCUMENT_CHARACTERS, Document
from agents.words import storable
from reviews.core import decoding
from reviews.core.errors import Invalid

from . import MEMORY, MOST_CHARACTERS, Read

MOST_FILES = 5000
MOST_UNPACKED = 200_000_000
KINDS = "PDF, Word (.docx), HTML, Markdown, text, or a zip of them"
LOCKED = "It is protected by a password. Save a copy without one."
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_MARKDOWN = MarkdownConverter(
    heading_style="ATX", strip=["img"], table_infer_header=True, escape_underscores=False, escape_asterisks=False
)


class Reader:
    def __init__(self) -> None:
        self.documents: list[Document] = []
        self.notes: list[str] = []
        self.characters = 0
        self.converters = {
            ".pdf": self._pdf,
            ".docx": self._word,
            **dict.fromkeys([".html", ".htm"], self._html),
            **dict.fromkeys([".md", ".markdown", ".txt"], self._text),
        }

    def read(self, path: PurePosixPath, content: bytes) -> None:
        if path.suffix.lower() == ".zip":
            self._zip(content)
        elif path.suffix.lower() in self.converters:
            self._add(path, content)
        else:
            raise Invalid(f"This kind of file cannot be read. Use {KINDS}.")

    def _add(self, path: PurePosixPath, content: bytes) -> None:
        self.name = path.name
        text = self.converters[path.suffix.lower()](content)
        text = unicodedata.normalize("NFC", storable(re.sub(r"\r\n?", "\n", text))).strip()
        self.characters += len(text)
        if not text:
            raise Invalid("It has no text.")
        if len(text) > DOCUMENT_CHARACTERS or self.characters > MOST_CHARACTERS:
            limits = f"{DOCUMENT_CHARACTERS:,} characters in a document, and {MOST_CHARACTERS:,} in a zip"
            raise Invalid(f"It has too much text. The limits are {limits}.")
        heading = re.match(r"#+ +(\S.*)", text)
        title = heading[1] if heading else re.sub(r"[_-]+", " ", storable(path.stem))
        self.documents.append(Document(title=title.strip()[:200] or "Untitled", text=text))

    def _zip(self, content: bytes) -> None:
        archive = _archive(content)
        members = [(PurePosixPath(each.filename), each) for each in archive.infolist() if not each.is_dir()]
        visible = [(path, member) for path, member in members if not _is_hidden(path)]
        wanted = [(path, member) for path, member in visible if path.suffix.lower() in self.converters]
        if not wanted:
            raise Invalid(f"It has no file that can be read. Use {KINDS}.")
        if others := sorted({path.suffix.lower() or path.name for path, _ in visible} - self.converters.keys()):
            left_out = len(visible) - len(wanted)
            self.notes.append(f"Files of other kinds were left out ({left_out:,}): {', '.join(others)[:200]}.")
        for path, member in sorted(wanted, key=lambda pair: pair[0]):
            try:
                self._add(path, archive.read(member))
            except Invalid as invalid:
                raise Invalid(f"{storable(str(path))}: {invalid.message}") from None

    def _pdf(self, content: bytes) -> str:
        try:
            pages = [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(content)]
        except pypdfium2.PdfiumError as error:
            is_locked = error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD
            raise Invalid(LOCKED if is_locked else "It is damaged, or is no PDF.") from None
        empty = [str(number) for number, text in enumerate(pages, 1) if not text.strip()]
        if len(empty) == len(pages):
            raise Invalid("It has no text, only pictures, as a scan does. Run text recognition (OCR) on it first.")
        if empty:
            self.notes.append(f"In {self.name}, these pages have no text, and may be scans: {', '.join(empty)[:200]}.")
        # PDFium puts this in place of the hyphen of a word that is broken across lines.
        return "\n\n".join(pages).replace("\ufffe", "")

    def _word(self, content: bytes) -> str:
        if content.startswith(_OLD_OFFICE):
            raise Invalid("It is protected by a password, or is in Word's old format. Save it as a plain .docx.")
        if "word/document.xml" not in _archive(content).namelist():
            raise Invalid("It is no Word document.")
        without_pictures = mammoth.images.img_element(lambda image: {})
        return _markdown(mammoth.convert_to_html(io.BytesIO(content), convert_image=without_pictures).value)

    def _html(self, content: bytes) -> str:
        return _markdown(self._text(content))

    def _text(self, content: bytes) -> str:
        encoding = decoding.detect(content)
        text = decoding.decode(content, encoding).removeprefix("\ufeff")
        if "\0" in text:
            raise Invalid("It is no text file.")
        if note := decoding.describe(text, encoding):
            self.notes.append(note.replace("The file", self.name).replace("name its encoding", "save it as UTF-8"))
        return text


def _is_hidden(path: PurePosixPath) -> bool:
    return any(part.startswith((".", "__MACOSX", "~$")) for part in path.parts)


def _archive(content: bytes) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
    except zipfile.BadZipFile:
        raise Invalid("It is damaged, or is not what its name says.") from None
    members = archive.infolist()
    if any(member.flag_bits & 1 for member in members):
        raise Invalid(LOCKED)
    if len(members) > MOST_FILES or sum(member.file_size for member in members) > MOST_UNPACKED:
        raise Invalid(f"It unpacks to more than {MOST_FILES:,} files or {MOST_UNPACKED // 1_000_000} MB. Split it.")
    return archive


def _markdown(html: str) -> str:
    page = BeautifulSoup(html, "lxml")
    for part in page.select("head, script, style, nav, template, noscript"):
        part.decompose()
    return _MARKDOWN.convert_soup(page)


def main() -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    reader = Reader()
    try:
        reader.read(PurePosixPath(sys.argv[1]), sys.stdin.buffer.read())
        result = Read(documents=tuple(reader.documents), notes=tuple(reader.notes[:10]))
    except Invalid as invalid:
        result = Read(refusal=invalid.message)
    sys.stdout.buffer.write(result.model_dump_json().encode())


if __name__ == "__main__":
    main()
