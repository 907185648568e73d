"""A box and volunteers that exist only in software. They test Hemalux, never the method."""
