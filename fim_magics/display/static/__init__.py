"""Text and HTML that need no kernel."""
