"""Reproduces the figures in docs/evaluation.md: `python -m evals --help`."""
