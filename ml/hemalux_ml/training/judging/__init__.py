"""What a model has proved: the evidence test, calibration, the naming rule, and the figures."""
