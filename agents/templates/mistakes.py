"""Mistakes in a template, said in words that show what to write."""

import re

from liquid.exceptions import LiquidError

_TAG = re.compile(r"\{(?P<kind>[{%])-?(?P<inside>.*?)(?:-?(?P<closed>[}%]\})|\Z)", re.DOTALL)
_SPACED_NAME = re.compile(r"(?P<name>\w[\w-]*(?: +[\w#()/&-]+)+)(?P<filters> *\|.*)?")
_SINGLE_BRACES = re.compile(r"(?<![{$])\{ ?([^\W\d][\w -]{0,99}?) ?\}(?!\})")
_RAW = re.compile(r"\{%-? *raw *-?%\}.*?(?:\{%-? *endraw *-?%\}|\Z)", re.DOTALL)


def mistake(source: str, index: int, message: str) -> ValueError:
    line = source.count("\n", 0, index) + 1
    column = index - source.rfind("\n", 0, index)
    return ValueError(f"The template has a mistake at line {line}, column {column}: {message}.")


def explain(source: str, error: LiquidError) -> ValueError:
    index = error.token.start_index if error.token else -1
    if index < 0:
        return mistake(source, len(source), str(error.message))
    tag = next((tag for tag in _TAG.finditer(source) if tag.start() <= index < tag.end()), None)
    advice = _advice(tag) if tag else ""
    return mistake(source, index, advice or str(error.message))


def in_single_braces(source: str) -> list[str]:
    """The names written as `{name}`, which is plain text and is not filled in."""
    return list(dict.fromkeys(_SINGLE_BRACES.findall(_RAW.sub("", source))))


def spelling(name: str) -> str:
    """How a template names an input."""
    return name if re.fullmatch(r"[^\W\d][\w-]*", name) else f'["{name}"]'


def _advice(tag: re.Match[str]) -> str:
    inside = tag["inside"].strip()
    if tag["kind"] == "%":
        word, _, rest = inside.partition(" ")
        if word in ("if", "elsif", "unless") and re.search(r"(?<![=!<>])=(?!=)", rest):
            return "to compare, write == and not ="
        spaced = _SPACED_NAME.fullmatch(rest) if word in ("if", "elsif", "unless") else None
        if spaced and not {"and", "or", "not", "contains", "is", "in"} & set(rest.split()):
            return f"a name with spaces needs brackets. Write {{% {word} {spelling(spaced['name'])} %}}"
        return ""
    if re.match(r"""["'][^"']*["']\s*:|\{""", inside):
        return 'double braces are for inputs. Write JSON as {"a": 1}, or inside {% raw %}…{% endraw %}'
    if not tag["closed"]:
        return "this {{ is not closed. Write an input as {{ name }}"
    if spaced := _SPACED_NAME.fullmatch(inside):
        return f"a name with spaces needs brackets. Write {{{{ {spelling(spaced['name'])}{spaced['filters'] or ''} }}}}"
    return "write an input as {{ name }}, and a filter as {{ name | plus: 1 }}"
