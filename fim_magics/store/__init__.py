"""What a search has counted, the part of it that some options select, and its order."""
