"""Review platforms: their data to and from a Venue."""
