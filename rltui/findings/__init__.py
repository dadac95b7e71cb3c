"""What is going wrong in a run, since which step, and what changed around a step."""
