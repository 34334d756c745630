"""A package uses only what the others export."""

import ast
from importlib import import_module
from pathlib import Path

import pytest

import gamelearn

ROOT = Path(gamelearn.__file__).parent


def trespasses(source, package):
    """Yield imports of what a package does not export, and calls of others' private methods."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            modules = [(alias.name, []) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            modules = [(node.module, [alias.name for alias in node.names])]
        else:
            modules = []
        for module, names in modules:
            top, *parts = module.split(".")
            if top != "gamelearn" or not parts or parts[0] in (package, "_utils"):
                continue
            if len(parts) > 1 or not set(names) <= set(import_module(module).__all__):
                yield f"{module}: {', '.join(names)}"
        if isinstance(node, ast.Call) and isinstance(method := node.func, ast.Attribute):
            is_private = method.attr.startswith("_") and not method.attr.endswith("__")
            is_named_tuples = method.attr in ("_replace", "_asdict", "_make")
            is_own = ast.unparse(method.value) in ("self", "cls", "super()")
            if is_private and not (is_named_tuples or is_own):
                yield ast.unparse(method)


@pytest.mark.parametrize("package", [path.parent.name for path in ROOT.glob("*/__init__.py")])
def test_packages_keep_to_what_others_export(package):
    paths = (ROOT / package).glob("*.py")
    assert [found for path in paths for found in trespasses(path.read_text("utf-8"), package)] == []


@pytest.mark.parametrize(
    "source",
    [
        "from gamelearn.games._game import Game",
        "from gamelearn.games import _game",
        "import gamelearn.games._game",
        "model._rule()",
    ],
)
def test_the_check_catches_each_kind(source):
    assert list(trespasses(source, "choice"))
