"""The package uses only those parts of rclpy that have been checked against Humble's source.

Most of rclpy's objects reach us untyped, so whatever has the name of one of their members counts.
"""

import ast
from pathlib import Path

import pytest
import rclpy

import kcf_ros

CHECKED = Path(__file__).with_name("rclpy_names.txt")
# Those whose objects a node hands out.
MODULES = """callback_groups client clock context duration executors guard_condition
impl/rcutils_logger node parameter publisher qos service subscription task time timer
topic_endpoint_info"""


def nodes(tree, kind):
    return [node for node in ast.walk(tree) if isinstance(node, kind)]


@pytest.fixture(scope="module")
def members():
    """The methods and attributes of the installed rclpy's classes."""
    found = set()
    for module in MODULES.split():
        tree = ast.parse(Path(rclpy.__file__).parent.joinpath(f"{module}.py").read_bytes())
        for each in nodes(tree, ast.ClassDef):
            found |= {method.name for method in each.body if isinstance(method, ast.FunctionDef)}
            found |= {
                field.attr
                for field in nodes(each, ast.Attribute)
                if isinstance(field.ctx, ast.Store) and ast.unparse(field.value) == "self"
            }
    return found - {"__init__"}


class Uses(ast.NodeVisitor):
    """What one file uses of rclpy, as the list spells it."""

    def __init__(self, source, members):
        self.found, self._members = set(), members
        # The full name of each import from rclpy, and of the base of each class that extends one.
        self._imported = {}
        self._base = ""
        self.visit(ast.parse(source))

    def visit_Import(self, node):
        for alias in node.names:
            if alias.name.partition(".")[0] == "rclpy":
                self._imported[alias.asname or "rclpy"] = alias.name if alias.asname else "rclpy"

    def visit_ImportFrom(self, node):
        if (node.module or "").partition(".")[0] == "rclpy":
            for alias in node.names:
                self._imported[alias.asname or alias.name] = f"{node.module}.{alias.name}"
                self.found.add(f"{node.module}.{alias.name}")

    def visit_ClassDef(self, node):
        outer, self._base = self._base, next(filter(None, map(self._name, node.bases)), "")
        if self._base:
            self._imported[node.name] = self._base
            methods = {each.name for each in node.body if isinstance(each, ast.FunctionDef)}
            self.found |= {f"def {name}" for name in methods & self._members}
        self.generic_visit(node)
        self._base = outer

    def visit_Attribute(self, node):
        self.found |= {self._name(node)} - {""}
        self.generic_visit(node)

    def visit_Call(self, node):
        if name := self._name(node.func):
            self.found |= {f"{name}({word.arg}=)" for word in node.keywords if word.arg}
        self.generic_visit(node)

    def visit_withitem(self, node):
        entered = node.context_expr
        if not isinstance(entered, ast.Call):
            self.found.add(f"with {ast.unparse(entered)}")
        elif name := self._name(entered.func):
            self.found.add(f"with {name}()")
        self.generic_visit(node)

    def _name(self, node):
        if isinstance(node, ast.Name):
            return self._imported.get(node.id, "")
        if not isinstance(node, ast.Attribute):
            return ""
        if ast.unparse(node) == "super().__init__":
            return self._base
        if (owner := self._name(node.value)).startswith("rclpy"):
            return f"{owner}.{node.attr}"
        is_ours = ast.unparse(node.value) == "self" and not self._base
        return f".{node.attr}" if node.attr in self._members and not is_ours else ""


def test_every_name_has_been_checked_against_humble(members):
    checked, unchecked = set(CHECKED.read_text().splitlines()), []
    for path in Path(kcf_ros.__file__).parent.rglob("*.py"):
        source = path.read_text()
        if "rclpy" in source or path.parent.name in ("ros", "nodes"):
            unchecked += [f"{path.name}: {name}" for name in Uses(source, members).found - checked]
    assert not unchecked, "See docs/development.md, and check:\n" + "\n".join(sorted(unchecked))


@pytest.mark.parametrize(
    "code, name",
    [
        ("from rclpy.event_handler import EventHandler", "rclpy.event_handler.EventHandler"),
        ("import rclpy.qos as q; q.ReliabilityPolicy.X", "rclpy.qos.ReliabilityPolicy.X"),
        ("self._node.get_clock().now()", ".now"),
        ("node.create_timer(1, tick, autostart=False)", ".create_timer(autostart=)"),
        ("with rare, frequent: pass", "with frequent"),
        ("import rclpy\nwith rclpy.init(): pass", "with rclpy.init()"),
        ("class A(Node):\n def destroy_node(self): pass", "def destroy_node"),
        ("class A(Node):\n def f(self): self._parameters", "._parameters"),
        ("class A(Node):\n def f(self): super().__init__(new=1)", "rclpy.node.Node(new=)"),
    ],
)
def test_each_kind_of_use_is_seen(members, code, name):
    assert name in Uses(f"from rclpy.node import Node\n{code}", members).found
