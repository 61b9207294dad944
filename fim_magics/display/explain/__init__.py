"""What `--explain` shows. Everything here presents recorded steps; nothing here mines."""
