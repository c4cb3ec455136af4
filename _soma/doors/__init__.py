"""Client protocols: a request comes in as an `Ask`, and a completion goes out as that protocol's answer."""
