"""The findings as sentences. The explorer, the static form and the documents all draw these."""
