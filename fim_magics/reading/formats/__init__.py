"""One module for each kind of source. `registry` tells which one a source is."""
