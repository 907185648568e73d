"""Gel cards: the nine grades, the layouts of wells, and the rules from grades to a group."""
