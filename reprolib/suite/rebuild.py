"""Build again only the pages that differ from those of the last clean build."""

import json
from collections.abc import Callable
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from reprolib._core.files import write_atomically
from reprolib.suite.inputs import digest

_OUTLINE = "/outline"  # no page has this name


def _outline(env: BuildEnvironment) -> str:
    """A digest of what pages show of each other: the contents, and all that a link can lead to."""
    titles = {page: title.astext() for page, title in env.titles.items()}
    anchors = {page: [*env.metadata[page].get("myst_slugs", ())] for page in titles}
    targets = sorted(target for domain in env.domains.values() for target in domain.get_objects())
    citations = env.domaindata.get("cite", {}).get("citation_refs", ())
    cited = sorted({target.key for citation in citations for target in citation.targets})
    contents = Path(env.srcdir, "_toc.yml").read_bytes()
    return digest(titles, anchors, targets, env.domaindata["math"]["objects"], cited, contents)


def track(app: Sphinx, *parts: Callable[[str], object]) -> None:
    """Sphinx sees a page's file, but not the results in it. ``parts`` give its content."""
    file, now = Path(app.doctreedir, f"reprolib-{app.builder.name}.json"), {}
    before = json.loads(file.read_bytes()) if file.exists() else {}
    file.unlink(missing_ok=True)  # so a build that warns or is stopped is done again in full
    code = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]

    def to_read(app: Sphinx, env: BuildEnvironment, *changes: object) -> list[str]:
        shared = digest(code)
        now.update({page: digest(shared, *(f(page) for f in parts)) for page in env.found_docs})
        return [page for page in now if now[page] != before.get(page)]

    def to_write(app: Sphinx, env: BuildEnvironment) -> list[str]:
        now[_OUTLINE] = _outline(env)
        return [] if now[_OUTLINE] == before.get(_OUTLINE) else sorted(env.found_docs)

    def keep(app: Sphinx, error: Exception | None) -> None:
        if not (error or app._warncount):
            write_atomically(file, json.dumps(now))

    app.connect("env-get-outdated", to_read)
    app.connect("env-updated", to_write)
    app.connect("build-finished", keep)
