"""Works out a source's `Reading` from a sample, or asks. Every guess about the data is here."""
