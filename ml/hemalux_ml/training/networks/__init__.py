"""All that is written in torch: the networks, and how they are taught and exported."""
