"""Finds where a model has fallen into a loop, in a stream or in a whole reply."""
