"""Hold a result against mlxtend's, and against every other algorithm's."""
