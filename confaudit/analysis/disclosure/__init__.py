"""Disclosure control: which figures the default edition may publish."""
