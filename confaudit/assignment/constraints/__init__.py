"""Rules that exclude pairs from an assignment."""
