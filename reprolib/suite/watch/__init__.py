"""The folder that a kernel has on its ``PYTHONPATH``, so that it holds one module alone."""
