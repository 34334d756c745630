"""The ``gamelearn`` command. Commands import the science only once they run."""

from gamelearn.cli._main import main

__all__ = ["main"]
