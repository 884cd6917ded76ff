"""Whole jobs, from directory to result: what `import confaudit` offers and each command calls."""
