"""The ``reprolib`` command. It exits with 1 for a bad verdict, and with 2 for a bad call."""

import gc
import json
import os
import shlex
import signal
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import reprolib
from reprolib._core.backend import BACKENDS
from reprolib._core.files import write_atomically
from reprolib.checks import Real
from reprolib.checks.display import stated, verdict_words
from reprolib.suite import answer, audits, catalogue, diff, report, results, runner, scaffold
from reprolib.suite.notebook import UsageError
from reprolib.suite.store import Store, executed_name, reserve
from reprolib.suite.templates import render

# The flags that set a notebook parameter of the same name.
PARAMETER_FLAGS = (*runner.DEFAULTS, "target", "features", "predict", "group", "time")


def _count(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise ArgumentTypeError(f"must be a positive whole number; got {text!r}")
    return int(text)


def _fraction(text: str) -> float:
    try:
        return Real(1e-6, 1).read(text)
    except ValueError as wanted:
        raise ArgumentTypeError(f"must be {wanted}, as 0.02 is for 2%; got {text!r}") from None


def _parse(words: Sequence[str]) -> Namespace:
    parser = ArgumentParser(prog="reprolib", description=reprolib.__doc__)
    parser.add_argument("--version", action="version", version=reprolib.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, action: Callable[[Namespace], bool]) -> ArgumentParser:
        added = commands.add_parser(name, help=action.__doc__, description=action.__doc__)
        added.set_defaults(action=action, parameters=[], project=None, out=None)
        return added

    new, listing, run = command("new", _new), command("list", _list), command("run", _run)
    book, audit, own = command("book", _book), command("audit", _audit), command("report", _report)
    grid, moved = command("sweep", _sweep), command("diff", _diff)
    latex = command("export", _export)
    grid.add_argument("notebook", metavar="NOTEBOOK", help="repeat -p for each value to try")
    moved.add_argument("old", metavar="OLD.json", type=Path, help="the results.json of a run")
    moved.add_argument("new", metavar="NEW.json", type=Path, help="and of a later one")
    latex.add_argument("--out", metavar="DIR", type=Path, help="the run's (default: _build)")
    new.add_argument("folder", metavar="DIR", type=Path, help="no file in it is replaced")
    listing.add_argument("--json", action="store_true", help="print a list of JSON objects")
    book.set_defaults(wanted=[])
    book.add_argument("--pdf", action="store_true", help="also print DIR/book.pdf")
    audit.add_argument("kind", choices=["seeds", "settings"], help="what to vary")
    audit.add_argument("--draws", metavar="N", type=_count, default=10, help="default: 10")
    add = own.add_argument
    add("name", metavar="NAME", help="an application notebook, like flow_regression")
    add("table", metavar="FILE", type=Path, help="a CSV, Excel or Parquet file")
    add("--target", metavar="COLUMN", help="the column to predict")
    add("--features", metavar="A,B", help="the inputs (default: all other columns)")
    add("--predict", metavar="NEW_FILE", help="rows to predict, from a fit to the whole of FILE")
    add("--group", metavar="COLUMN", help="hold out rows with one value together; none for never")
    add("--time", metavar="COLUMN", help="predict only later rows from earlier; none for never")
    for each in (run, audit):
        each.add_argument("wanted", nargs="*", metavar="CLAIM_OR_NOTEBOOK", help="default: all")
    for each in (listing, run, book, audit, grid, latex):
        summary = "default: the companion that you are in, or else reprolib's book"
        each.add_argument("--project", metavar="DIR", type=Path, help=summary)
    for each in (run, book, audit, grid, own):
        add, out = each.add_argument, "report" if each is own else "_build"
        add("--profile", choices=["quick", "full"], help="default: quick")
        add("--seed", metavar="N", help="default: 0")
        add("--backend", choices=BACKENDS, help="default: auto, a GPU when one works")
        add("--jobs", metavar="N", type=_count, help="cores to use (default: all)")
        add("--out", metavar="DIR", type=Path, help=f"default: {out}")
        if each is not own:
            add("--scheduler", metavar="ADDRESS", help="spread replicates over this Dask cluster")
            add("--timeout", metavar="SECONDS", type=_count, help="the limit for each notebook")
            add("--force", action="store_true", help="also run what is up to date")
        if each in (run, book, grid):
            add("--precision", metavar="P", type=_fraction, help="resolve each claim this finely")
        if each in (run, grid, own):
            pair, summary = ("NAME", "VALUE"), "set a notebook parameter"
            add("-p", dest="parameters", action="append", nargs=2, metavar=pair, help=summary)
    if not words or words[0] not in commands.choices:
        return parser.parse_args(words)  # which prints the help, the version or an error
    # After a space, a value such as -d1**2 is not taken for an option. _pairs removes it.
    words = [" " * (i > 1 and words[i - 2] == "-p") + word for i, word in enumerate(words)]
    call = commands.choices[words[0]].parse_intermixed_args(words[1:])
    folder = Path("report" if call.action is _report else "_build")
    here = None if call.project or call.action in (_new, _diff, _report) else catalogue.enclosing()
    if here:
        call.project = Path(os.path.relpath(here))
        folder = call.project / folder
    call.out = call.out or folder
    return call


def _pairs(call: Namespace) -> dict[str, list[str]]:
    """The values given for each parameter, by its own flag or by -p."""
    found = {name: [x] for name in PARAMETER_FLAGS if (x := getattr(call, name, None)) is not None}
    for name, value in call.parameters:
        found.setdefault(name, []).append(value.removeprefix(" "))
    return found


def _given(call: Namespace) -> dict[str, str]:
    for name in (name for name, values in _pairs(call).items() if len(values) > 1):
        raise UsageError(f"parameter {name!r} is given more than once; `reprolib sweep` tries each")
    return {name: values[0] for name, values in _pairs(call).items()}


def _options(call: Namespace) -> dict[str, Any]:
    return {key: getattr(call, key) for key in ("jobs", "scheduler", "project", "force", "timeout")}


def _print_columns(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def _new(call: Namespace) -> bool:
    """write a working companion for another paper"""
    print(*scaffold.write(call.folder), sep="\n")
    print(f"Next: cd {shlex.quote(str(call.folder))} && reprolib book")
    return True


def _list(call: Namespace) -> bool:
    """show the claims, and the notebook that decides each"""
    claims = [
        {"id": id, "title": title, "notebook": notebook.name}
        for notebook in catalogue.notebooks(call.project)
        for id, title in notebook.claims.items()
    ]
    if call.json:
        print(json.dumps(claims, indent=1))
    else:
        _print_columns([[claim["id"], claim["notebook"], claim["title"]] for claim in claims])
    return True


def _run(call: Namespace) -> bool:
    """execute notebooks, and write DIR/results.json"""
    options = _options(call) | {"out": call.out, "precision": call.precision}
    outcome = runner.run(call.wanted, _given(call), **options)
    entries = results.entries(outcome)
    _print_columns([[e["id"], f"{verdict_words(e)}: {stated(e)}"] for e in entries])
    for name, error in (raised := results.errors(outcome)).items():
        file = call.out / executed_name(name)
        print(f"{name} raised {error}\n  The cell and its traceback: {file}", file=sys.stderr)
    print(render("terminal.txt", **outcome, raised=raised, file=call.out / "results.json"))
    if call.action is _run and len(outcome["notebooks"]) == 1:
        print(f"Page: {answer.write(outcome, call.out, call.project)}")
    return results.succeeded(outcome)


def _book(call: Namespace) -> bool:
    """run every notebook, and build DIR/html/index.html"""
    from reprolib.suite import pdf, sphinxext  # Sphinx is slow to import

    if call.project:
        catalogue.require_book(call.project)
    if call.pdf:
        pdf.browser()  # say what is missing before the notebooks run
    with Store(call.out).locked(["html/index.html", *[pdf.FILE] * call.pdf]):
        succeeded = _run(call)
        raised = results.errors(results.read(call.out / "results.json"))
        if raised or not sphinxext.build(call.out, call.project):
            print("The book was not built.", file=sys.stderr)
            return False
        print(f"Book: {call.out / 'html/index.html'}")
        if call.pdf:
            print(f"PDF: {pdf.write(call.out, call.project)}")
    return succeeded


def _sweep(call: Namespace) -> bool:
    """run a notebook over a grid of settings, and write DIR/sweep.csv and DIR/sweep.html"""
    from reprolib.suite import sweep  # pandas and matplotlib are slow to import

    notebook, *others = catalogue.select([call.notebook], call.project)
    if others or not call.parameters:
        raise UsageError("a sweep takes one notebook, and values such as -p n 100 -p n 1000")
    grid, store = _pairs(call), Store(call.out / "sweep", call.project)
    limits = {"precision": call.precision, "timeout": call.timeout}
    tasks = [task._replace(**limits) for task in sweep.tasks(notebook, grid, call.scheduler)]
    reserve(call.out, sweep.FILES)
    with store.locked(executed_name(task.notebook.name) for task in tasks):
        done = runner.update(tasks, store, call.jobs, call.scheduler, call.force)
        succeeded = sweep.write(notebook.name, list(grid), tasks, done, call.out)
    print(f"Table: {call.out / sweep.TABLE}\nPage: {call.out / sweep.PAGE}")
    return succeeded


def _diff(call: Namespace) -> bool:
    """say which verdicts and numbers moved between two runs"""
    text, is_same = diff.compare(results.read(call.old), results.read(call.new))
    print(text)
    return is_same


def _export(call: Namespace) -> bool:
    """write the last run's verdicts, numbers and figures for LaTeX, into DIR/latex"""
    from reprolib.suite import export  # its table of characters is slow to import

    outcome = export.write(call.out, call.project)
    if not outcome["complete"]:
        print("The run is partial, or mixes settings: see results.json.", file=sys.stderr)
    counts = Counter(entry["verdict"] for entry in results.entries(outcome))
    print(*(f"{n} {verdict}" for verdict, n in counts.items()), sep=", ")
    print(f"LaTeX: {call.out / 'latex'}")
    return results.succeeded(outcome)


def _audit(call: Namespace) -> bool:
    """count false alarms on fresh seeds or at random settings"""
    chosen = [nb for nb in catalogue.select(call.wanted, call.project) if nb.statements]
    if not chosen:
        raise UsageError("there is no claim to audit")
    given, name = _given(call), f"audit/{call.kind}.md"
    seed = int(str(runner.prepare(chosen, given, call.scheduler)[0].parameters["seed"]))
    reserve(call.out, [name])
    if call.kind == "seeds":
        files, runs = [str(notebook.path) for notebook in chosen], {}
        for fresh in range(seed + 1, seed + 1 + call.draws):
            kept = call.out / f"audit/{fresh}"
            runs[fresh] = runner.run(files, {**given, "seed": fresh}, out=kept, **_options(call))
        text, passed = audits.seeds_summary(runs)
    else:
        cases = [(nb, audits.setting(nb, seed, i)) for nb in chosen for i in range(call.draws)]
        trials = audits.trials(cases, given, call.jobs, call.scheduler, call.project, call.timeout)
        text, passed = audits.settings_summary(trials, [seed])
    write_atomically(call.out / name, text + "\n")
    print(f"{text}\n\nThe audit {'is passed' if passed else 'FAILS'}. Report: {call.out / name}")
    return passed


def _report(call: Namespace) -> bool:
    """try an estimator on your table, and write DIR/report.html"""
    report.write(call.name, call.table, _given(call), call.out, call.jobs)
    print(f"Report: {call.out / report.PAGE}\nPredictions: {call.out / report.PREDICTIONS}")
    return True


def main(arguments: Sequence[str] | None = None) -> int:
    call = _parse(sys.argv[1:] if arguments is None else arguments)
    gc.set_threshold(200_000)  # collecting as often as usual takes a third of Sphinx's time
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as for Ctrl-C
    try:
        if call.project and call.action is not _book:
            for note in catalogue.unlisted(call.project):
                print(f"reprolib: note: {note}", file=sys.stderr)
        return 0 if call.action(call) else 1
    except (UsageError, OSError) as error:  # the second for a full disk, say
        print(f"reprolib: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Interrupted. Whatever had finished is kept.", file=sys.stderr)
        return 130
