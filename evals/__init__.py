"""What `soma eval` cannot do: play an outside benchmark against a real soma server, and keep a model's answers."""
