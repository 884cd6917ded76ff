"""Synthetic venues, and studies of power and false positives that run the real designs and tests."""
