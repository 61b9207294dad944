"""One module for each kind of source. `registry` opens a file in the format of its reading."""
