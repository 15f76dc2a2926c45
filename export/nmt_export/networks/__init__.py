"""Networks described apart from any framework, and how their weights are stored."""
