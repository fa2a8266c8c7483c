"""What openpyxl's streaming reader does not tell about a sheet. Its other reader holds every cell in memory."""

import posixpath
import zipfile
from collections import defaultdict
from xml.etree import ElementTree
from xml.parsers import expat

from openpyxl.utils import column_index_from_string
from openpyxl.worksheet.cell_range import CellRange


class Layout:
    """Rows and columns count from 1."""

    def __init__(self, archive: zipfile.ZipFile, path: str) -> None:
        self.widths: dict[int, int] = {}
        """The last column with a value, for each row that has one. Cells that only have a style do not count."""
        self.hidden: set[int] = set()
        self.uncalculated: defaultdict[int, list[int]] = defaultdict(list)
        """By row, the columns whose formula has no saved result."""
        self.merged: list[CellRange] = []
        self._row = self._column = 0
        self._cell: dict[str, str] = {}
        self._formulas: set[tuple[int, int]] = set()
        self._parser = expat.ParserCreate()
        self._parser.StartElementHandler = self._start
        with archive.open(path) as xml:
            self._parser.ParseFile(xml)
        for row, column in self._formulas:
            self.uncalculated[row].append(column)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._parser.CharacterDataHandler = None
        match tag.rpartition(":")[2]:
            case "c":
                letters = attributes.get("r", "").rstrip("0123456789")
                self._column = column_index_from_string(letters) if letters else self._column + 1
                self._cell = attributes
            case "v" | "t" if self._cell:
                self._parser.CharacterDataHandler = self._value
            case "f" if self._cell and self._cell.get("t") != "str":
                # A formula whose saved result is empty text has the type "str".
                self._formulas.add((self._row, self._column))
                self.widths[self._row] = self._column
            case "row":
                self._row, self._column = int(float(attributes.get("r", self._row + 1))), 0
                if attributes.get("hidden") in ("1", "true"):
                    self.hidden.add(self._row)
            case "mergeCell":
                self.merged.append(CellRange(attributes["ref"]))
            case "extLst":
                self._cell = {}  # Extensions have elements named "f" too.

    def _value(self, text: str) -> None:
        if not text.isspace():
            self.widths[self._row] = self._column
            self._formulas.discard((self._row, self._column))


def sheet_paths(archive: zipfile.ZipFile) -> dict[str, str]:
    """Where each sheet is in the archive, by its title."""
    book = next(path for kind, path in _relations(archive, "").values() if kind.endswith("/officeDocument"))
    relations = _relations(archive, book)
    return {
        sheet.attrib["name"]: relations[value][1]
        for sheet in ElementTree.fromstring(archive.read(book)).iterfind("{*}sheets/{*}sheet")
        for name, value in sheet.attrib.items()
        if name.endswith("}id") and value in relations
    }


def _relations(archive: zipfile.ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """The kind and the path of each part that `part` refers to, by id."""
    folder, name = posixpath.split(part)
    root = ElementTree.fromstring(archive.read(posixpath.join(folder, "_rels", f"{name}.rels")))
    return {
        link.attrib["Id"]: (link.attrib["Type"], posixpath.normpath(posixpath.join(folder, target)).lstrip("/"))
        for link in root
        if (target := link.get("Target"))
    }
