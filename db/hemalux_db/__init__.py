"""The study: people, their scans and the models, in one database; and image sets on disk."""
