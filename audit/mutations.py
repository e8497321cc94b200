"""The arithmetic faults that can be planted in a source file."""

import ast
import copy
from collections.abc import Iterator
from dataclasses import dataclass

SWAPS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult}
SWAPS |= {ast.Pow: ast.Mult}
# Messages hold no arithmetic, and a wrong index or shape would only raise, which flatters.
SKIPPED = (ast.Raise, ast.JoinedStr, ast.Slice)
SEQUENCES = (ast.List, ast.Tuple, ast.ListComp, ast.JoinedStr)


@dataclass(frozen=True)
class Mutation:
    """``new`` in place of ``old``, which spans these bytes of the file."""

    line: int
    start: int
    end: int
    old: str
    new: str

    def apply(self, source: str) -> str:
        text = source.encode()
        return (text[: self.start] + self.new.encode() + text[self.end :]).decode()


def _is_number(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) in (int, float)


def _variants(node: ast.AST) -> Iterator[ast.AST]:
    """The node with its operator swapped, its minus sign dropped, or a number in it changed."""
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        if not _is_number(node.operand):  # −1 is nearly always an axis
            yield node.operand
    elif isinstance(node, ast.BinOp | ast.AugAssign) and type(node.op) in SWAPS:
        sides = ("left", "right") if isinstance(node, ast.BinOp) else ("value",)
        if any(isinstance(getattr(node, side), SEQUENCES) for side in sides):
            return
        swapped = copy.copy(node)
        swapped.op = SWAPS[type(node.op)]()
        yield swapped
        for side in (side for side in sides if _is_number(getattr(node, side))):
            changed, number = copy.copy(node), getattr(node, side).value
            setattr(changed, side, ast.Constant(number + 1 if type(number) is int else 2 * number))
            yield changed


def _nodes(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        is_index = isinstance(node, ast.Subscript) and child is node.slice
        if not (is_index or isinstance(child, SKIPPED)):
            yield from _nodes(child)


def mutations(source: str) -> Iterator[Mutation]:
    """Every single arithmetic fault in this source."""
    starts = [0]
    for line in source.encode().splitlines(keepends=True):
        starts.append(starts[-1] + len(line))
    for node in _nodes(ast.parse(source)):
        for variant in _variants(node):
            assert isinstance(node, ast.expr | ast.stmt) and node.end_lineno
            start = starts[node.lineno - 1] + node.col_offset
            end = starts[node.end_lineno - 1] + (node.end_col_offset or 0)
            new = ast.unparse(variant)
            new = f"({new})" if isinstance(variant, ast.expr) else new
            yield Mutation(node.lineno, start, end, ast.unparse(node), new)
