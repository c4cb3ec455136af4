"""Structure-aware fuzzing of everything that reads a model's reply or translates a request: `python -m fuzz`."""
