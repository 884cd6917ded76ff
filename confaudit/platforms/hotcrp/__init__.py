"""HotCRP's downloads and bulk assignment file."""
