"""The places where people ask (Slack, Discord, the terminal), and the code they share."""
