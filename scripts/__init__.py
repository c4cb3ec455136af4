"""Tools for working on soma."""
