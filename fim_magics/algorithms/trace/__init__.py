"""Record an algorithm's steps, for `--explain`."""
