"""The real sketch on an emulated ATmega328P, behind a port that pyserial can open."""
