"""One module for each group of report sections."""
