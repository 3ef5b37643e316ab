"""Speed, cost and growth of the service, against a plain bot."""
