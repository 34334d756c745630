"""Saving fitted choice models and dynamics, with no pickle."""

from gamelearn.storage._files import load_model, save_model

__all__ = ["load_model", "save_model"]
