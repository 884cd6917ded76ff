"""The models of area chairs' decisions."""
