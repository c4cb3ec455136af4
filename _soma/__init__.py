"""The parts of soma. The public names are in the `soma` module; nothing here is a stable interface."""

__version__ = "0.1.0"
