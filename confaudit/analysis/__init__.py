"""Pure functions from tables to findings, one file a method. Nothing here reads, prints or draws."""
