"""Execute the real notebooks once, through nbclient, for every test that needs their results."""

import time
from concurrent.futures import ThreadPoolExecutor

import joblib
import pytest

PINNED = {"profile": "quick", "seed": 0, "backend": "numpy"}


def execute_with_nbclient(notebook, parameters):
    from nbclient import NotebookClient
    from papermill.iorw import load_notebook_node
    from papermill.parameterize import parameterize_notebook

    from reprolib.suite.execution import kernel_manager

    began = time.perf_counter()
    node = parameterize_notebook(load_notebook_node(str(notebook.path)), parameters)
    NotebookClient(node, kernel_manager_class=kernel_manager(1), startup_timeout=300).execute()
    node.metadata["reprolib"] = {"seconds": time.perf_counter() - began, "error": None}
    return node


@pytest.fixture(scope="session")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("build")


@pytest.fixture(scope="session")
def executed(request, out):
    """Futures of the notebooks that the selected tests name. Each is also stored under ``out``."""
    from reprolib.suite.store import Store, executed_name, reserve

    store = Store(out)
    wanted = {
        item.callspec.params["notebook"].name: item.callspec.params["notebook"]
        for item in request.session.items
        if "executed" in getattr(item, "fixturenames", ())
    }
    reserve(out, map(executed_name, wanted))

    def execute(notebook):
        node = execute_with_nbclient(notebook, PINNED)
        store.save(notebook.name, node, store.fingerprint(notebook, PINNED))
        return node

    pool = ThreadPoolExecutor(joblib.cpu_count())
    yield {name: pool.submit(execute, notebook) for name, notebook in wanted.items()}
    pool.shutdown(cancel_futures=True)
