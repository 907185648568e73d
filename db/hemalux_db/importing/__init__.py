"""Reading users' files: tables, rosters and image sets."""
