"""Simulated gel cards: where the cells lie, the well around them, and photos of both."""
