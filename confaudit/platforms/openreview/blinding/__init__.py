"""Reveal authors to the SB arm, and verify each reviewer's read access."""
