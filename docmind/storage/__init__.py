"""The connection to Redis, and the answers, threads and schedules that are kept there."""
