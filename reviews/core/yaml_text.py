"""Reading and writing YAML as people mean it."""

import codecs
import re
from typing import Any

import yaml

from .errors import Invalid

MAX_BYTES = 5_000_000
MAX_VALUES = 200_000

_PLAIN_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(0|[1-9][0-9]{0,17})",
    "float": r"-?(0|[1-9][0-9]*)?\.[0-9]+([eE][-+]?[0-9]+)?",
    "merge": r"<<",
}
_SLIPS = {
    r"^ *\t": "Indent with spaces, not tabs.",
    r"^```": "Remove the ``` lines around it.",
    r"(^ *|:)\xa0": "There is a no-break space here or on the line before; type a plain one.",
}


class _Loader(yaml.SafeLoader):
    """Keeps `no`, `007`, `12:30` and dates as text, and refuses a key given twice."""

    yaml_implicit_resolvers = {
        None: [(f"tag:yaml.org,2002:{tag}", re.compile(f"({pattern})$")) for tag, pattern in _PLAIN_SCALARS.items()]
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                problem = "a value that starts with {{ needs quotes"
            elif key.value in seen:
                problem = f"the key {key.value!r} is given twice"
            else:
                seen.add(key.value)
                continue
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        return node


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        # The block style would turn these rarer line breaks into plain ones.
        style = '"' if re.search("[\x85\u2028\u2029]", data) else "|" if "\n" in data else None
        return self.represent_scalar("tag:yaml.org,2002:str", data, style=style)

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_str)


def load(content: bytes) -> Any:
    if len(content) > MAX_BYTES:
        raise Invalid(f"The file is larger than {MAX_BYTES:,} bytes.")
    try:
        loader = _Loader(_decode(content))
        root = loader.get_single_node()
        if root is None:
            return None
        _refuse_endless_aliases(root)
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = f"Line {mark.line + 1}, column {mark.column + 1}" if mark else "The file"
        raise Invalid(f"{place} is not valid YAML: {error.problem}.{_likely_cause(content, mark)}") from None
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise Invalid(f"The file is not valid YAML: {str(error).splitlines()[0]}.") from None


def dump(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)


def _likely_cause(content: bytes, mark: Any) -> str:
    """The parser often stumbles a line after the slip."""
    lines = _decode(content).splitlines()[max(mark.line - 1, 0) : mark.line + 1] if mark else []
    return next((f" {advice}" for slip, advice in _SLIPS.items() if any(re.search(slip, x) for x in lines)), "")


def _decode(content: bytes) -> str:
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return content.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Invalid(f"Line {line} is not UTF-8 text. Save the file as UTF-8.") from None


def _refuse_endless_aliases(root: yaml.Node) -> None:
    waiting = [root]
    for _ in range(MAX_VALUES):
        if not waiting:
            return
        node = waiting.pop()
        if isinstance(node, yaml.SequenceNode):
            waiting += node.value
        elif isinstance(node, yaml.MappingNode):
            waiting += [value for _, value in node.value]
        if len(waiting) > MAX_VALUES:
            break
    raise Invalid(f"The file has more than {MAX_VALUES:,} values once its aliases are expanded.")
