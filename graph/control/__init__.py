"""Control tools: those that steer the turn, such as asking the person or proposing a schedule."""
