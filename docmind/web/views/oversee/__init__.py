"""The pages that only admins have."""
