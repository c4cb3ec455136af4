"""One typed, read-only view of a request and of a reply. The checks read nothing else."""
