"""Benchmarks and load tests, all on loopback. Run `python -m bench --help`."""
