"""The window. Widgets show state and emit intent; they hold no rule and no SQL."""
