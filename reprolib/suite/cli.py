"""The ``reprolib`` command. It exits with 1 for a bad verdict, and with 2 for a bad call."""

import argparse
import json
import shlex
import signal
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import reprolib
from reprolib._core.backend import BACKENDS
from reprolib._core.files import write_atomically
from reprolib.checks.display import number
from reprolib.checks.records import BAD_VERDICTS
from reprolib.suite import audit_seeds, audit_settings, catalogue, report, results, runner, scaffold
from reprolib.suite.catalogue import UsageError
from reprolib.suite.store import executed_name, reserve


def _count(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"must be a positive whole number; got {text!r}")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="reprolib", description=reprolib.__doc__)
    parser.add_argument("--version", action="version", version=reprolib.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, action: Any, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary)
        added.set_defaults(action=action, parameters=[])
        return added

    new = command("new", _new, "write a working companion for another paper")
    new.add_argument("folder", metavar="DIR", type=Path, help="no file in it is replaced")
    listing = command("list", _list, "show the claims, and the notebook that decides each")
    listing.add_argument("--json", action="store_true", help="print a list of JSON objects")
    run = command("run", _run, "execute notebooks, and write DIR/results.json")
    book = command("book", _book, "run every notebook, and build DIR/html/index.html")
    book.add_argument("--pdf", action="store_true", help="also print DIR/book.pdf")
    audit = command("audit", _audit, "count false alarms on fresh seeds or at random settings")
    audit.add_argument("kind", choices=["seeds", "settings"], help="what to vary")
    audit.add_argument("--draws", metavar="N", type=_count, default=10, help="default: 10")
    for each in (run, audit):
        each.add_argument("wanted", nargs="*", metavar="CLAIM_OR_NOTEBOOK", help="default: all")
    for each in (listing, run, book, audit):
        each.add_argument("--project", metavar="DIR", type=Path, help="default: reprolib's book")
    own = command("report", _report, "try an estimator on your table, and write DIR/report.html")
    report.add_arguments(own)

    for each, out in ((run, "_build"), (book, "_build"), (audit, "_build"), (own, "report")):
        add = each.add_argument
        add("--profile", choices=["quick", "full"], help="default: quick")
        add("--seed", metavar="N", help="default: 0")
        add("--backend", choices=BACKENDS, help="default: auto, a GPU when one works")
        add("--jobs", metavar="N", type=_count, help="cores to use (default: all)")
        add("--out", metavar="DIR", type=Path, default=Path(out), help=f"default: {out}")
        if each is not own:
            add("--scheduler", metavar="ADDRESS", help="spread replicates over this Dask cluster")
        if each in (run, own):
            pair = {"nargs": 2, "metavar": ("NAME", "VALUE"), "help": "set a notebook parameter"}
            add("-p", dest="parameters", action="append", **pair)  # type: ignore[arg-type]
    return parser


def _given(call: argparse.Namespace) -> dict[str, Any]:
    options = {name: getattr(call, name, None) for name in (*runner.DEFAULTS, *report.OPTIONS)}
    given = {name: value for name, value in options.items() if value is not None}
    return given | dict(call.parameters)


def _print_columns(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def _print_verdicts(outcome: Mapping[str, Any], out: Path) -> None:
    entries = outcome["claims"] + outcome["findings"]
    _print_columns([[entry["id"], entry["verdict"], entry["title"]] for entry in entries])
    for entry in (entry for entry in entries if "reason" in entry):
        print(f"{entry['id']}: {entry['verdict']}: {entry['reason']}")
    for entry in (entry for entry in entries if entry["verdict"] in BAD_VERDICTS):
        for check in (check for check in entry["checks"] if check["passed"] == check["control"]):
            problem = "control not rejected" if check["control"] else "check failed"
            values = (
                f"{key} {number(check[key])}" for key in ("measured", "expected", "tolerance")
            )
            print(f"{entry['id']}: {problem}: {check['name']} ({', '.join(values)})")
    if len(outcome["notebooks"]) == 1:
        values = outcome["notebooks"][0]["measurements"]
        for name, x in values.items():
            print(f"  {name}: {'infinite or undefined' if x is None else number(x)}")
    for name, error in results.errors(outcome).items():
        where = out / executed_name(name)
        print(f"{name} raised {error}\n  The cell and its traceback: {where}", file=sys.stderr)
    for group in (group for group in ("claims", "findings") if outcome[group]):
        counts = Counter(entry["verdict"] for entry in outcome[group])
        print(f"{group.title()}: " + ", ".join(f"{n} {name}" for name, n in counts.most_common()))
    if not outcome["complete"]:
        print("This run is partial: it covers only some notebooks, or changes their parameters.")


def _new(call: argparse.Namespace) -> int:
    print(*scaffold.new(call.folder), sep="\n")
    print(f"Next: cd {shlex.quote(str(call.folder))} && reprolib book --project .")
    return 0


def _list(call: argparse.Namespace) -> int:
    claims = [
        {"id": id, "title": title, "notebook": notebook.name}
        for notebook in catalogue.notebooks(call.project)
        for id, title in notebook.claims.items()
    ]
    if call.json:
        print(json.dumps(claims, indent=1))
    else:
        _print_columns([[claim["id"], claim["notebook"], claim["title"]] for claim in claims])
    return 0


def _where(call: argparse.Namespace) -> dict[str, Any]:
    return {"jobs": call.jobs, "scheduler": call.scheduler, "project": call.project}


def _run_suite(call: argparse.Namespace, wanted: Sequence[str]) -> dict[str, Any]:
    outcome = runner.run(wanted, _given(call), out=call.out, **_where(call))
    _print_verdicts(outcome, call.out)
    print(f"Results: {call.out / 'results.json'}")
    return outcome


def _run(call: argparse.Namespace) -> int:
    return 0 if results.succeeded(_run_suite(call, call.wanted)) else 1


def _book(call: argparse.Namespace) -> int:
    from reprolib.suite import book, pdf  # Sphinx is slow to import

    if call.project:
        catalogue.require_book(call.project)
    if call.pdf:
        pdf.browser()  # say what is missing before the notebooks run
    reserve(call.out, [book.FRONT_PAGE, *[pdf.FILE] * call.pdf])
    outcome = _run_suite(call, [])
    if results.errors(outcome) or not book.build(call.out, call.project):
        print("The book was not built.", file=sys.stderr)
        return 1
    print(f"Book: {call.out / book.FRONT_PAGE}")
    if call.pdf:
        print(f"PDF: {pdf.write(call.out, call.project)}")
    return 0 if results.succeeded(outcome) else 1


def _audit(call: argparse.Namespace) -> int:
    chosen = [nb for nb in catalogue.select(call.wanted, call.project) if nb.statements]
    if not chosen:
        raise UsageError("there is no claim to audit")
    given, name = _given(call), f"audit/{call.kind}.md"
    seed = runner.prepare(chosen, given, call.scheduler)[chosen[0].name]["seed"]
    reserve(call.out, [name])
    if call.kind == "seeds":
        seeds, kept = range(seed + 1, seed + 1 + call.draws), call.out / "audit"
        text, passed = audit_seeds.audit(chosen, seeds, given, kept, **_where(call))
    else:
        trials = audit_settings.audit(chosen, seed, call.draws, given, **_where(call))
        text, passed = audit_settings.summary(trials)
    write_atomically(call.out / name, text + "\n")
    print(f"{text}\n\nThe audit {'is passed' if passed else 'FAILS'}. Report: {call.out / name}")
    return 0 if passed else 1


def _report(call: argparse.Namespace) -> int:
    page = report.report(call.name, call.table, _given(call), out=call.out, jobs=call.jobs)
    print(f"Report: {page}\nPredictions: {page.with_name('predictions.csv')}")
    return 0


def main(arguments: Sequence[str] | None = None) -> int:
    call = _parser().parse_args(arguments)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as for Ctrl-C
    try:
        if getattr(call, "project", None) and call.action is not _book:
            sys.stderr.writelines(
                f"reprolib: note: {n}\n" for n in catalogue.unlisted(call.project)
            )
        return call.action(call)
    except UsageError as error:
        print(f"reprolib: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Interrupted. Whatever had finished is kept.", file=sys.stderr)
        return 130
