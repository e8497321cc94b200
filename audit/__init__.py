"""Audits of the verdicts themselves, run on request: see ``book/judging.md``."""
