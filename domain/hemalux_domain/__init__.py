"""The words that every other package shares: groups, people, scans, readings, images, errors."""

__version__ = "0.1.0"
