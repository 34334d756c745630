"""Plumbing shared by the layers. Nothing here knows about games."""
