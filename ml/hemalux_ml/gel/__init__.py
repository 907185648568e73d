"""Reading gel cards: finding the wells, telling left from right, and grading each column."""
