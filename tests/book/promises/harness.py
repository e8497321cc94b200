"""Do what a "Try this" paragraph asks, and hand the outcome to the assertion of its promise.

    @promise("clt/boosting_trees", "Set `beta` to 0. The density is then flat.", beta=0)
    def flat_density(after, before):
        assert after.density.std() < before.density.std()
        assert after.verdict("clt:prop-4.1") == "confirmed"

``after`` holds the notebook's variables with the change made, as they stand at the paragraph.
``before`` holds them without it, and costs a second run, so leave it out where you can.

Only the cells that the assertion needs are run. They are found from its own source: the
attributes that it reads from its arguments, and the claim ids and recorded names that it spells
out. So read them in the assertion itself, and not in a function that it calls.
"""

import ast
import importlib
import inspect
import json
import re
import symtable
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import SimpleNamespace

ROOT = Path(__file__).resolve().parents[3]
PARAGRAPH = re.compile(r"\*\*Try this\.\*\*(.*?)(?:\n\s*\n|\Z)", re.DOTALL)
_PROMISES = {}


@dataclass(frozen=True)
class Promise:
    notebook: str
    text: str
    page: str
    parameters: dict
    edits: dict
    cheaper: dict
    assertion: Callable


def promise(notebook, text, /, *, edits=None, cheaper=None, page=None, **parameters):
    """Register the assertion that holds ``text`` to its word.

    ``text`` is the whole paragraph, or one part where the next entries quote the other parts.
    ``parameters`` are those that it sets. ``edits`` maps source text, which must occur once in
    the notebook's code, to its replacement. ``cheaper`` are parameters that the text does not
    mention, which shorten both runs. ``page`` holds the paragraph, if the notebook does not.
    """

    def register(assertion):
        id = f"{notebook}:{assertion.__name__}"
        where = page or f"notebooks/{notebook}.ipynb"
        entry = Promise(notebook, text, where, parameters, edits or {}, cheaper or {}, assertion)
        assert _PROMISES.setdefault(id, entry).text == text, f"two promises are called {id}"
        return assertion

    return register


@cache
def promises():
    """Those of every file in this folder, by id."""
    for file in sorted(Path(__file__).parent.glob("*.py")):
        importlib.import_module(f"{__package__}.{file.stem}")
    return dict(_PROMISES)


def cells(page):
    """The type, source and tags of each cell. A prose page is one cell."""
    text = (ROOT / page).read_text(encoding="utf-8")
    if not page.endswith(".ipynb"):
        return [("markdown", text, [])]
    return [
        (cell["cell_type"], "".join(cell["source"]), cell["metadata"].get("tags", []))
        for cell in json.loads(text)["cells"]
    ]


def paragraphs(source):
    return [" ".join(found.split()) for found in PARAGRAPH.findall(source)]


class Outcome:
    """A notebook's variables as attributes, and what it decided."""

    def __init__(self, variables, records):
        self._variables, self._records = variables, {r["id"]: r for r in records if "id" in r}
        self._values = {k: v for r in records for k, v in r.get("values", {}).items()}

    def __getattr__(self, name):
        return self._variables[name]

    def verdict(self, id):
        return self._records[id]["verdict"]

    def reason(self, id):
        return self._records[id].get("reason", "")

    def recorded(self, name):
        """A number that the notebook gave to ``run.record``."""
        return self._values[name]

    def check(self, id, name):
        """A check's record, with ``measured``, ``expected``, ``tolerance`` and ``passed``."""
        return SimpleNamespace(**{c["name"]: c for c in self._records[id]["checks"]}[name])


def _reads(table):
    """The global names that a scope, or one inside it, reads."""
    own = {s.get_name() for s in table.get_symbols() if s.is_referenced() and s.is_global()}
    return own.union(*map(_reads, table.get_children()))


def _changes(source):
    """The global names that a cell binds, stores into, calls for effect, or draws from."""
    table = symtable.symtable(source, "cell", "exec")
    changed = {s.get_name() for s in table.get_symbols() if s.is_assigned() or s.is_imported()}
    for node in ast.walk(ast.parse(source)):
        called = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
        if called or isinstance(getattr(node, "ctx", None), ast.Store):
            changed |= set(re.findall(r"^(\w+)[.\[]", ast.unparse(node))) & _reads(table)
    return (changed | _reads(table) & {"rng"}) - {"run", "checks", "plots", "np"}


def _needed(entry, code):
    """The numbers of the code cells that the assertion depends on."""
    function = ast.parse(inspect.getsource(entry.assertion)).body[0]
    nodes = [node for statement in function.body for node in ast.walk(statement)]
    outcomes = [argument.arg for argument in function.args.args]
    names = {
        node.attr
        for node in nodes
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) in outcomes
    } - set(vars(Outcome))
    ids = {node.value for node in nodes if isinstance(node, ast.Constant)}
    asks_for_records = any(getattr(node, "attr", "") == "recorded" for node in nodes)
    changes = {i: _changes(source) for i, source in code.items()}

    def decides(source):
        records = asks_for_records and "run.record(" in source
        recorded = re.findall(r"\b(\w+)=", source) if records else []
        return ids & {*re.findall(r'run\.(?:decide|finding)\(\s*"(.*?)"', source), *recorded}

    start = next(i for i, source in code.items() if "checks.start(" in source)
    needed = {i for i, source in code.items() if i <= start or decides(source)}
    own = enumerate(cells(f"notebooks/{entry.notebook}.ipynb"))
    here = [i for i, (_, source, _) in own if entry.text in " ".join(source.split())]
    defined = [min((i for i in code if name in changes[i]), default=0) for name in names]
    last = max([*needed, *defined, *(here[:1] or code)])
    while True:
        names = names.union(*(_reads(symtable.symtable(code[i], "cell", "exec")) for i in needed))
        more = {i for i in code if i <= last and changes[i] & names}
        if more <= needed:
            return sorted(needed)
        needed |= more


def execute(entry, parameters, edits):
    """Run the needed cells in this process, without Jupyter and without figures."""
    from reprolib.checks import plots

    records = []

    def display(bundle, **_):
        records.extend(value for kind, value in bundle.items() if kind.endswith("+json"))

    sys.modules["IPython.display"] = SimpleNamespace(display=display)
    plots.show = lambda *_, **__: None
    notebook = cells(f"notebooks/{entry.notebook}.ipynb")
    code = {i: source for i, (kind, source, _) in enumerate(notebook) if kind == "code"}
    for old, new in edits.items():
        code = {i: source.replace(old, new) for i, source in code.items()}
    variables = {"__name__": "__main__"}
    for i in _needed(entry, code):
        exec(compile(code[i], f"{entry.notebook}, cell {i}", "exec"), variables)
        if "parameters" in notebook[i][2]:
            variables.update(entry.cheaper | parameters)
    return Outcome(variables, records)


def keep(id):
    """Raise unless the promise of this id is kept."""
    entry = promises()[id]
    outcomes = [execute(entry, entry.parameters, entry.edits)]
    if len(inspect.signature(entry.assertion).parameters) == 2:
        outcomes.append(execute(entry, {}, {}))
    entry.assertion(*outcomes)
