"""The workflows that join the box, the study and the models. `cli` and `ui` are faces on them."""
