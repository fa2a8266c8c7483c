"""JSON and JSON Lines: one object a row."""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import islice
from typing import IO, Any

from reviews.core import limits
from reviews.core.decoding import text_of
from reviews.core.errors import Invalid

from .table import HALF_CHARACTERS, MAX_BYTES, MAX_COLUMNS, Row, Table, check_length, check_width, loosely, quoted

_CLOSED_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"', re.DOTALL)
# An escaped backslash and a whole pair are matched too, so that neither is taken for a half.
_SURROGATES = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(?P<half>\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE)
_SPACE = re.compile(r"\s*")


class _NotAllowed(ValueError):
    """Something that Python's decoder would take, but an import must not."""


def _fraction(text: str) -> float | str:
    """A number that a float would change, such as 19.90, stays as it was typed."""
    number = float(text)
    return number if repr(number) == text else text


def _no_constant(text: str) -> None:
    raise _NotAllowed(f"{text} is not a JSON value; put it in quotes or write null")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    if len(values) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise _NotAllowed(f"the key {quoted(key)} stands twice in one object")
    return values


_DECODER = json.JSONDecoder(parse_float=_fraction, parse_constant=_no_constant, object_pairs_hook=_object, strict=False)


def read(file: IO[bytes], encoding: str, names: Collection[str]) -> Table:
    with text_of(file, encoding) as text:
        opening = list(islice(filter(None, map(str.strip, text)), 3))
        by_line = len(opening) > 1 and not opening[0].startswith("[") and _is_one_a_line(opening)
    notes: list[str] = []
    rows: Callable[[], Iterator[Row]] = partial(_lines if by_line else _document, file, encoding, names, notes)
    columns: dict[str, None] = {}
    nested: dict[str, tuple[str, ...]] = {}
    for count, row in enumerate(rows(), 1):
        check_length(count)
        columns |= dict.fromkeys(row.values)
        check_width(len(columns))
        # Keys inside an object can be data, such as ids, so past the limit they are no columns and no mistake.
        for keys in islice(_nested_keys(row.values), max(MAX_COLUMNS - len(nested), 0)):
            nested[".".join(keys)] = keys
    if not columns and (first := next(rows(), None)):
        raise Invalid(f"Row {first.number}: {first.problem or 'The object is empty.'}")
    nested = {column: keys for column, keys in nested.items() if column not in columns}
    return Table([*columns, *nested], rows(), notes=list(notes), nested=nested)


def _nested_keys(values: dict[str, Any], path: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for key, value in values.items():
        if path:
            yield (*path, key)
        if isinstance(value, dict):
            yield from _nested_keys(value, (*path, key))


def _mended(source: str, notes: list[str]) -> str:
    """Half of a surrogate pair cannot be stored, and no editor shows it. A program that cuts text short leaves one."""
    if "\\ud" not in source and "\\uD" not in source:
        return source
    mended = _SURROGATES.sub(lambda found: "\\ufffd" if found["half"] else found[0], source)
    if mended != source and not notes:
        notes.append(HALF_CHARACTERS)
    return mended


def _is_one_a_line(opening: list[str]) -> bool:
    """Whether a line is a whole object, and the first does not open one that holds it."""
    whole = any(line.startswith("{") and line.endswith(("}", "},")) for line in opening[:2])
    return whole and not opening[0].endswith(("[", "{"))


def _lines(file: IO[bytes], encoding: str, names: Collection[str], notes: list[str]) -> Iterator[Row]:
    with text_of(file, encoding) as text:
        for number, line in enumerate(text, 1):
            if not line.strip():
                continue
            try:
                yield _row(number, _DECODER.decode(_mended(line, notes)), names)
            except (ValueError, RecursionError) as error:
                yield Row(number, {}, f"It is not valid JSON: {_cause(error, line)}.")


def _document(file: IO[bytes], encoding: str, names: Collection[str], notes: list[str]) -> Iterator[Row]:
    with text_of(file, encoding) as text:
        content = _mended(text.read(), notes)
    number = 0
    try:
        for number, value in enumerate(_values(content, names), 1):
            yield _row(number, value, names)
    except (ValueError, RecursionError) as error:
        place = f"row {number + 1}"
        if isinstance(error, json.JSONDecodeError):
            place = f"line {error.lineno}, column {error.colno}"
        raise Invalid(f"The file is not valid JSON at {place}: {_cause(error, content)}.") from None


def _values(content: str, names: Collection[str]) -> Iterator[Any]:
    """The members of lists, one at a time so that a long list is never in memory whole, and objects on their own."""

    def skip(position: int) -> int:
        space = _SPACE.match(content, position)
        return space.end() if space else position

    position = skip(0)
    while position < len(content):
        if content[position] != "[":
            value, position = _DECODER.raw_decode(content, position)
            yield from _unwrapped(value, names)
        else:
            position = skip(position + 1)
            while not content.startswith("]", position):
                value, position = _DECODER.raw_decode(content, position)
                yield value
                position = skip(position)
                if not content.startswith((",", "]"), position):
                    raise json.JSONDecodeError("Expecting ',' or ']'", content, position)
                position = skip(position + (content[position] == ","))
            position += 1
        position = skip(position)


def _unwrapped(value: Any, names: Collection[str]) -> list[Any]:
    """The rows in an envelope such as {"results": [...], "next": null}."""
    if not isinstance(value, dict) or any(loosely(key) in names or key == "inputs" for key in value):
        return [value]
    lists = [member for member in value.values() if member and isinstance(member, list) and isinstance(member[0], dict)]
    return lists[0] if len(lists) == 1 else [value]


def _row(number: int, value: Any, names: Collection[str]) -> Row:
    if not isinstance(value, dict):
        return Row(number, {}, 'It is not an object such as {"name": "value"}.')
    if isinstance(value.get("inputs"), dict) and "inputs" not in names:
        inputs = value.pop("inputs")
        value |= inputs
    try:
        # The preview and a dry run print a row before it is checked, and printing recurses.
        limits.check(
            [member for member in value.values() if isinstance(member, list | dict)], field="", limit=MAX_BYTES
        )
    except Invalid as refusal:
        return Row(number, {}, refusal.message)
    return Row(number, value)


def _cause(error: Exception, content: str) -> str:
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    if isinstance(error, _NotAllowed):
        return str(error)
    if not isinstance(error, json.JSONDecodeError):
        return "a number has too many digits"  # The decoder's only other ValueError comes from int().
    if content.startswith(("//", "/*", "#"), error.pos):
        return "JSON has no comments"
    if content[: error.pos].rstrip().endswith(",") and content.startswith(("}", "]"), error.pos):
        return "a comma stands after the last value"
    if content[error.pos :].strip() == ",":
        return "a comma stands after the object"
    if content.startswith('"', error.pos) and not _CLOSED_STRING.match(content, error.pos):
        return "unterminated string"
    return error.msg[0].lower() + error.msg[1:]
