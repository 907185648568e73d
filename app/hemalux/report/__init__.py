"""Reports: one HTML file each, plots included, that loads nothing and names nobody."""
