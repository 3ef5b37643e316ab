"""The places where people ask (Slack, Discord, the terminal, the web), and the code they share."""
