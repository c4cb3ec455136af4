"""Runs one property under atheris: `python -m fuzz anthropic -max_total_time=600`. Other options go to libFuzzer."""

import sys

import atheris

with atheris.instrument_imports(include=["_soma"]):
    from fuzz.properties import PROPERTIES

if len(sys.argv) < 2 or sys.argv[1] not in PROPERTIES:
    sys.exit(f"usage: python -m fuzz {{{','.join(PROPERTIES)}}} [libFuzzer options]")

atheris.Setup([sys.argv[0], "-len_control=0", "-max_len=256", *sys.argv[2:]], PROPERTIES[sys.argv[1]])
atheris.Fuzz()
