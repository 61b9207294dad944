"""The compiled building blocks that the algorithms share."""
