"""Run a notebook's code cells without Jupyter, and print its records as JSON.

Usage: python run_as_script.py NOTEBOOK PARAMETERS_AS_JSON
"""

import json
import sys
import types
from pathlib import Path


def main(path, parameters):
    records = []

    def display(bundle, **_):
        records.extend(value for kind, value in bundle.items() if kind.endswith("+json"))

    sys.modules["IPython.display"] = types.SimpleNamespace(display=display)
    namespace = {"__name__": "__main__"}
    for cell in json.loads(Path(path).read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), namespace)
            if "parameters" in cell["metadata"].get("tags", []):
                namespace.update(json.loads(parameters))
    print(json.dumps(records))


if __name__ == "__main__":
    main(*sys.argv[1:])
