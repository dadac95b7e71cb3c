"""A small GRPO trainer whose logs the demo opens."""
