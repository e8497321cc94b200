"""``reprolib export``: a run's verdicts, numbers and figures, for a LaTeX paper."""

import base64
import re
from pathlib import Path

from pylatexenc.latexencode import unicode_to_latex

from reprolib._core.files import write_atomically
from reprolib.suite import catalogue, results
from reprolib.suite.notebook import Statement, UsageError
from reprolib.suite.paper import group
from reprolib.suite.store import Store, reserve, reserved
from reprolib.suite.templates import render

# As in pandoc, a dollar sign next to a space or before a digit is money.
_MATHEMATICS = re.compile(r"\$(?=\S)([^$]*[^$\s\\])\$(?!\d)")
_NOT_MATHEMATICS = re.compile(r"(?<!\\)[%#&]|\^\^|\\(input|include|write|[egx]?def|catcode|par)\b")
_T1_ONLY = re.compile(r"\\(guil|quote\w+base|(k|DH|dh|DJ|dj|NG|ng|TH|th)\b)")
_MENDED = {"|": r"\textbar{}", '"': r"\texttt{\char34}", "`": r"\texttt{\char18}"}
_BROKEN = "ɛϒΐ⊏⊐♭♮♯⟿\u2060"  # pylatexenc's commands for these stop LaTeX


def _character(character: str) -> str:
    """One character in LaTeX. Its code point stands in if the paper has no command for it."""
    text = _MENDED.get(character) or unicode_to_latex(character, unknown_char_warning=False)
    code = f"{{[U+{ord(character):04X}]}}"
    if character in _BROKEN or not (text.isascii() and text.isprintable()):
        return code
    if _T1_ONLY.search(text):
        return rf"{{\fontencoding{{T1}}\selectfont{text}}}"
    for command in re.findall(r"\\(?!ensuremath)[a-zA-Z]+", text) if character > "ň" else ():
        text = rf"{{\ifdefined{command} {{{text}}}\else{code}\fi}}"
    return text


def _symbol(character: str) -> str:
    """One character of a formula. An accent, for one, stops LaTeX unless it is set as text."""
    if character.isascii():
        return character
    command = unicode_to_latex(character, unknown_char_warning=False)
    is_symbol = re.match(r"\\ensuremath\{[^_^]", command)
    return _character(character) if is_symbol else rf"{{\mbox{{{_character(character)}}}}}"


def tex(text: str) -> str:
    """An author's words as LaTeX: plain text, but for $mathematics$, as in the book."""
    pieces = []
    for index, part in enumerate(_MATHEMATICS.split(" ".join(text.split()))):
        if index % 2 and group(f"{{{part}}}") == part and not _NOT_MATHEMATICS.search(part):
            pieces += ["$", *map(_symbol, part), "$"]
        else:
            plain = "".join(map(_character, f"${part}$" if index % 2 else part))
            pieces += re.sub(r"-(?=-)", "-{}", plain)  # two hyphens are no dash
    return "".join(pieces)


def figures(value: float | None) -> str:
    """A number to four figures, for text or mathematics. A whole number keeps all its digits."""
    if value is None:
        return r"\mbox{not finite}"
    is_whole = value == round(value) and abs(value) < 1e15
    text = f"{value:z.0f}" if is_whole else f"{value:#.4g}".rstrip(".")
    return "\\ensuremath{" + re.sub(r"e\+?(-?)0*(\d+)", r"\\times10^{\1\2}", text) + "}"


def _numbers(run: results.Results) -> dict[str, str]:
    """Each recorded number as LaTeX, under a key that holds nothing special to TeX."""
    found = {}
    for notebook in run["notebooks"]:
        values = {name: figures(x) for name, x in results.numbers(notebook["measurements"]).items()}
        for name, items in notebook["measurements"].items():
            if isinstance(items, list):
                values[name] = ", ".join(map(figures, items))
        for name, value in values.items():
            if (key := re.sub(r"[^\w./:\[\]-]", "-", f"{notebook['name']}/{name}")) in found:
                raise UsageError(f"two recorded numbers would both be {key} in LaTeX; rename one")
            found[key] = value
    return found


def write(out: Path, project: Path | None) -> results.Results:
    """Write ``out/latex`` from the last run, which must still hold. It returns that run."""
    if not (out / "results.json").exists():
        raise UsageError(f"there is no {out / 'results.json'}: `reprolib run` writes it")
    with (store := Store(out, project)).locked():
        run, files = results.read(out / "results.json"), {}
        for name, entry in ((entry["name"], entry) for entry in run["notebooks"]):
            if why := store.outdated(name) or entry["error"] and f"it raised {entry['error']}":
                raise UsageError(f"{name} must run again, as {why}. Use `reprolib run`.")
            found = results.outcomes(store.task(name).notebook, executed := store.load(name), None)
            listed = [e for e in results.entries(run) if e["notebook"] == name]
            if (results.entries(found), found["measurements"]) != (listed, entry["measurements"]):
                raise UsageError("the last run was interrupted. Finish it with `reprolib run`.")
            outputs = (o for cell in executed.cells for o in cell.get("outputs", []))
            kept = (
                o.metadata.get("reprolib_pdf") or o.data.get("application/pdf")
                for o in outputs
                if "data" in o
            )
            stem = re.sub(r"[^\w-]", "-", name)
            for index, pdf in enumerate(filter(None, kept), 1):
                if (file := f"latex/figures/{stem}-{index}.pdf") in files:
                    raise UsageError(f"two notebooks would both write {file}; rename {name}")
                files[file] = base64.b64decode(pdf)
        if project and run["complete"]:
            ran = {entry["name"] for entry in run["notebooks"]}
            for added in (nb for nb in catalogue.notebooks(project) if nb.name not in ran):
                raise UsageError(f"{added.name} has not run. Use `reprolib run`.")
        entries = [(Statement(e["id"], "").reference, e) for e in results.entries(run)]
        for name in ("verdicts.tex", "numbers.tex"):
            text = render(name, run=run, entries=entries, numbers=_numbers(run), tex=tex)
            files[f"latex/{name}"] = f"{text}\n".encode()
        reserve(out, files)
        for name in reserved(out) - files.keys():
            if name.startswith("latex/figures/"):  # the paper must not show a figure that is gone
                (out / name).unlink(missing_ok=True)
        for name, content in files.items():
            write_atomically(out / name, content)
    return run
