"""Obeys a `Reading`: text, files and frames become baskets, in memory or as a stream."""
