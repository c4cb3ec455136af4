"""Sentences and words. A rule rests on structure where it can; the word lists that remain are here, by language."""
