"""What happens to a draft: mending, checks, the decline gate, repair and retry. No I/O but the prompt files."""
