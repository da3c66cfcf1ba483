"""What the networks share, and the parts of them that a learner need not read."""
