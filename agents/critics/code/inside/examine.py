"""Reads Python files without running them: syntax, imports, promised functions and unreachable code."""

import ast
import importlib
import importlib.metadata
import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

Function = ast.FunctionDef | ast.AsyncFunctionDef
Problem = tuple[str, str, int, str]
"""Its kind, path, line and message."""


class Project:
    def __init__(self, sources: dict[str, str]) -> None:
        self.paths = set(sources)
        self.folders = {str(parent) for path in sources for parent in PurePosixPath(path).parents}
        self.trees: dict[str, ast.Module] = {}
        self.unparsed: list[Problem] = []
        self.outside: dict[str, set[str]] = {}
        """For each file, the installed packages that it imports."""
        for path, source in sources.items():
            try:
                compile(source.encode(), path, "exec")
                self.trees[path] = ast.parse(source.encode())
            except SyntaxError as error:
                self.unparsed.append(("syntax", path, error.lineno or 0, f"It does not parse: {error.msg}."))
            except (ValueError, RecursionError, MemoryError):
                self.unparsed.append(("syntax", path, 0, "It does not parse."))

    def unresolved(self) -> Iterator[Problem]:
        for path, tree in self.trees.items():
            for node in imports(tree):
                if isinstance(node, ast.Import):
                    wanted = [(alias.name, "", 0) for alias in node.names]
                else:
                    wanted = [(node.module or "", alias.name.strip("*"), node.level) for alias in node.names]
                for module, name, level in wanted:
                    if missing := self.missing(path, module, name, level):
                        yield "import", path, node.lineno, missing

    def missing(self, path: str, module: str, name: str, level: int) -> str:
        parents, shown = PurePosixPath(path).parents, "." * level + module
        roots = parents[level - 1 : level] if level else [PurePosixPath(), PurePosixPath("src"), parents[0]]
        places = [str(root.joinpath(*module.split("."))) for root in roots]
        if any(self.offers(place, name) for place in places):
            return ""
        if not level and (installed := import_installed(module)):
            self.outside.setdefault(path, set()).add(module.partition(".")[0])
            if not name or hasattr(installed, name) or import_installed(f"{module}.{name}"):
                return ""
        elif not any(self.offers(place, "") for place in places):
            return f"The module “{shown}” is not in the files and is not installed."
        return f"The module “{shown}” has no “{name}”."

    def offers(self, place: str, name: str) -> bool:
        file = next((each for each in (f"{place}/__init__.py", f"{place}.py") if each in self.paths), None)
        if not name:
            return bool(file) or place in self.folders
        if self.offers(str(PurePosixPath(place, name)), ""):
            return True
        return bool(file) and (file not in self.trees or bool({name, "*", "__getattr__"} & bound(self.trees[file])))

    def breach(self, promise: str) -> str:
        """How the files fall short of a promise such as `shop/cart.py: Cart.total(self, tax: float) -> int`."""
        parts = re.fullmatch(r"(?s)\s*(?:(\S+\.py):+\s*)?(async\s+)?(?:def\s+|class\s+)?([\w.]+)\s*(\(.*)?", promise)
        try:
            assert parts
            path, waits, name, rest = parts.groups()
            wanted = rest and ast.parse(f"def f{rest.rstrip(': ')}: ...").body[0]
        except (AssertionError, SyntaxError):
            return "it is not a name or a signature"
        found = [
            node
            for file, tree in self.trees.items()
            if path in (None, file)
            for qualified, node in definitions(tree, "")
            if name in (qualified, f"{file.removesuffix('.py').replace('/', '.')}.{qualified}")
        ]
        if not found:
            return "it is not defined"
        if not isinstance(wanted, ast.FunctionDef):
            return ""
        functions = [node for node in found if isinstance(node, Function)]
        if any(fits(node, wanted, waits=bool(waits)) for node in functions):
            return ""
        return f"it is {signature(functions[-1])}" if functions else "it is not defined as a function"


def import_installed(module: str) -> object:
    """Only the standard library and installed packages are on the path, so no code of the draft runs."""
    try:
        return importlib.import_module(module)
    except BaseException:
        return None


def imports(node: ast.AST) -> Iterator[ast.Import | ast.ImportFrom]:
    """Those that must work: not the ones that the code is ready to do without."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        yield node
    optional: list[ast.AST] = []
    if isinstance(node, ast.Try):
        caught = " ".join(ast.unparse(handler.type) for handler in node.handlers if handler.type)
        optional = [*node.body, *node.handlers] if re.search("ImportError|ModuleNotFound", caught) else []
    elif isinstance(node, ast.If) and re.search(
        r"TYPE_CHECKING|version_info|platform|os\.name", ast.unparse(node.test)
    ):
        optional = [*node.body, *node.orelse]
    for child in ast.iter_child_nodes(node):
        if child not in optional and not isinstance(child, ast.expr):
            yield from imports(child)


def definitions(scope: ast.AST, prefix: str) -> Iterator[tuple[str, ast.AST]]:
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, Function | ast.ClassDef):
            yield prefix + node.name, node
            if isinstance(node, ast.ClassDef):
                yield from definitions(node, f"{prefix}{node.name}.")
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield prefix + node.id, node
        else:
            yield from definitions(node, prefix)


def bound(tree: ast.Module) -> set[str]:
    aliases = (node for node in ast.walk(tree) if isinstance(node, ast.alias))
    return {name for name, _ in definitions(tree, "")} | {each.asname or each.name.split(".")[0] for each in aliases}


def parameters(function: Function) -> list[tuple[str, ast.expr | None, ast.expr | None]]:
    """Each one's name with a mark for its kind, its annotation and its default."""
    args = function.args
    positional = [("/", each) for each in args.posonlyargs] + [("", each) for each in args.args]
    defaults = [None] * (len(positional) - len(args.defaults)) + args.defaults
    found = [(mark, each, default) for (mark, each), default in zip(positional, defaults, strict=True)]
    found += [("=", each, default) for each, default in zip(args.kwonlyargs, args.kw_defaults, strict=True)]
    found += [(mark, each, None) for mark, each in (("*", args.vararg), ("**", args.kwarg)) if each]
    return [(mark + each.arg, each.annotation, default) for mark, each, default in found]


def fits(actual: Function, wanted: Function, *, waits: bool) -> bool:
    """The names must be the same. Annotations and defaults count where the promise gives them."""
    have, want = ([each for each in parameters(f) if each[0] not in ("self", "cls")] for f in (actual, wanted))
    if waits != isinstance(actual, ast.AsyncFunctionDef) or [each[0] for each in have] != [each[0] for each in want]:
        return False
    pairs = [pair for one, other in zip(have, want, strict=True) for pair in zip(one[1:], other[1:], strict=True)]
    return all(
        promised is None or (given is not None and plain(given) == plain(promised))
        for given, promised in [*pairs, (actual.returns, wanted.returns)]
    )


def plain(expression: ast.expr) -> str:
    text = re.sub(r"typing\.|['\"]", "", ast.unparse(expression))
    text = re.sub(r"^Optional\[(.*)\]$", r"\1 | None", text)
    return re.sub(r"\b(List|Dict|Set|FrozenSet|Tuple|Type)\b", lambda name: name[0].lower(), text)


def signature(function: Function) -> str:
    returns = f" -> {ast.unparse(function.returns)}" if function.returns else ""
    prefix = "async " if isinstance(function, ast.AsyncFunctionDef) else ""
    return f"{prefix}{function.name}({ast.unparse(function.args)}){returns}"


def ends(node: ast.stmt) -> bool:
    """Whether control never reaches the next statement."""
    if isinstance(node, ast.If):
        return any(map(ends, node.body)) and any(map(ends, node.orelse))
    if isinstance(node, ast.While) and isinstance(node.test, ast.Constant) and node.test.value:
        return not any(isinstance(each, ast.Break) for each in ast.walk(node))
    return isinstance(node, ast.Return | ast.Raise | ast.Break | ast.Continue)


def unreachable(tree: ast.Module) -> Iterator[int]:
    for node in ast.walk(tree):
        if isinstance(node, ast.If | ast.While) and isinstance(node.test, ast.Constant):
            yield from (each.lineno for each in (node.orelse if node.test.value else node.body)[:1])
        for field in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, field, None), list):
                last = next((index for index, each in enumerate(block) if ends(each)), len(block))
                yield from (each.lineno for each in block[last + 1 : last + 2])


def package_name(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip())[0]).lower()


def dependencies(listed: list[str], imported: set[str]) -> dict[str, list[str]]:
    packages = importlib.metadata.packages_distributions()
    installed = {package_name(name) for module, names in packages.items() for name in (module, *names)}
    installed |= set(map(package_name, sys.stdlib_module_names))
    promised = set(map(package_name, listed))
    return {
        "missing": [each for each in listed if package_name(each) not in installed],
        "unlisted": sorted(
            module
            for module in imported - sys.stdlib_module_names
            if not promised & set(map(package_name, [module, *packages.get(module, [])]))
        ),
    }


def main() -> None:
    given = json.loads(Path(os.environ["GIVEN"]).read_text())
    project, base = Project(given["files"]), Project(given["base"])
    written = set(given["written"])
    old = {(path, message) for _, path, _, message in base.unresolved()}
    problems = [problem for problem in project.unparsed if problem[1] in written]
    problems += [problem for problem in project.unresolved() if (problem[1], problem[3]) not in old]
    for path in sorted(written & project.trees.keys()):
        problems += [("unreachable", path, line, "This is never reached.") for line in unreachable(project.trees[path])]
    result = {"problems": problems, "breaches": {promise: project.breach(promise) for promise in given["promises"]}}
    if given["dependencies"] is not None:
        new = {module for path in written for module in project.outside.get(path, ())} - {"pytest"}
        result |= dependencies(given["dependencies"], new.difference(*base.outside.values()))
    Path(os.environ["RESULT"]).write_text(json.dumps(result))


if __name__ == "__main__":
    main()
