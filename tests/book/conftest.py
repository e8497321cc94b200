"""Execute the real notebooks once, through nbclient, for every test that needs their results."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import joblib
import pytest

PINNED = {"profile": "quick", "seed": 0, "backend": "numpy"}
# A first cell, which makes each verdict save every value that its checks compared.
KEEP_COMPARED = """
def _keep_compared(file):
    import numpy as np
    from reprolib.checks import Check, Run

    show, kept = Run._show, {}

    def show_and_keep(run, type, label, id, title, evidence, *more, **options):
        kept.update({f"{id}: {c.name}": c.compared for c in evidence if isinstance(c, Check)})
        np.savez(file, **kept)
        return show(run, type, label, id, title, evidence, *more, **options)

    np.savez(file)
    Run._show = show_and_keep
"""


def execute_with_nbclient(notebook, parameters, file, forks=None):
    from nbclient import NotebookClient
    from nbformat.v4 import new_code_cell
    from papermill.iorw import load_notebook_node
    from papermill.parameterize import parameterize_notebook

    from reprolib.suite.execution import kernel_manager

    began = time.perf_counter()
    node = parameterize_notebook(load_notebook_node(str(notebook.path)), parameters)
    node.cells.insert(0, new_code_cell(f"{KEEP_COMPARED}\n_keep_compared({str(file)!r})"))
    NotebookClient(
        node, kernel_manager_class=kernel_manager(1, forks=forks), startup_timeout=300
    ).execute()
    del node.cells[0]
    node.metadata["reprolib"] = {"seconds": time.perf_counter() - began, "error": None}
    return node


@pytest.fixture(scope="session")
def compared_file(tmp_path_factory):
    """Where a notebook that has been executed left the values that it compared."""
    folder = tmp_path_factory.mktemp("compared")
    return lambda notebook: folder / f"{notebook.name.replace('/', '-')}.npz"


@pytest.fixture(scope="session")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("build")


@pytest.fixture(scope="session")
def executed(request, out, compared_file):
    """Futures of the notebooks that the selected tests name. Each is also stored under ``out``."""
    from reprolib.suite.execution import Task, environment
    from reprolib.suite.forking import forked_kernels
    from reprolib.suite.store import Store, executed_name, reserve

    store = Store(out)
    wanted = {
        item.callspec.params["notebook"].name: item.callspec.params["notebook"]
        for item in request.session.items
        if "executed" in getattr(item, "fixturenames", ())
    }
    reserve(out, map(executed_name, wanted))

    def execute(notebook, forks):
        node = execute_with_nbclient(notebook, PINNED, compared_file(notebook), forks)
        task = Task(notebook, PINNED)
        store.save(task, node, store.fingerprint(task))
        return node

    with forked_kernels(environment(1)) if sys.platform == "linux" else nullcontext() as forks:
        pool = ThreadPoolExecutor(joblib.cpu_count())
        yield {name: pool.submit(execute, notebook, forks) for name, notebook in wanted.items()}
        pool.shutdown(cancel_futures=True)
