"""Hosted and local models, reached through the official SDKs."""
