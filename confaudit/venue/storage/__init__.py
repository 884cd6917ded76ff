"""Read, write and merge the files of a venue directory."""
