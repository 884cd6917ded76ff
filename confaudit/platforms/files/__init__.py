"""Import and export for the platforms that confaudit reaches through files."""
