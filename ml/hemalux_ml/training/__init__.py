"""Fitting a model, and finding out what it has earned. docs/methods.md gives the reasoning."""
