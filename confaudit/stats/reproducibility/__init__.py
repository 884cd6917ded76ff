"""Estimators of the overlap between the acceptances of two independent committees."""
