"""Reading and writing YAML as people mean it."""

import re
from typing import Any

import yaml

from . import decoding
from .errors import Invalid

MAX_BYTES = 100_000_000
ALIASED_VALUES = 200_000
"""Aliases may expand a file to this many values, or to one for each of its characters."""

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


def load(content: bytes, encoding: str = "") -> Any:
    if len(content) > MAX_BYTES:
        raise Invalid(f"The file is larger than {MAX_BYTES // 1_000_000} MB. Split it.")
    text = decoding.decode(content, encoding or decoding.detect(content))
    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        if root is None:
            return None
        _refuse_endless_aliases(root, max(ALIASED_VALUES, len(text)))
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = f"Line {mark.line + 1}, column {mark.column + 1}" if mark else "The file"
        raise Invalid(f"{place} is not valid YAML: {error.problem}.{_likely_cause(text, mark)}") from None
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise Invalid(f"The file is not valid YAML: {str(error).splitlines()[0]}.") from None


def dump(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)


def _likely_cause(text: str, mark: Any) -> str:
    """The parser often stumbles a line after the slip."""
    lines = text.splitlines()[max(mark.line - 1, 0) : mark.line + 1] if mark else []
    return next((f" {advice}" for slip, advice in _SLIPS.items() if any(re.search(slip, x) for x in lines)), "")


def _refuse_endless_aliases(root: yaml.Node, most: int) -> None:
    waiting = [root]
    for _ in range(most):
        if not waiting:
            return
        node = waiting.pop()
        if isinstance(node, yaml.SequenceNode):
            waiting += node.value
        elif isinstance(node, yaml.MappingNode):
            waiting += [value for _, value in node.value]
        if len(waiting) > most:
            break
    raise Invalid(f"The file has more than {most:,} values once its aliases are expanded.")
