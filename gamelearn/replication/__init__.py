"""The papers' published figures, and ours beside them."""

from gamelearn.replication._papers import (
    Replication,
    replicate_haruvy_stahl,
    replicate_spiliopoulos,
)
from gamelearn.replication._published import load_published
from gamelearn.replication._summary import summarize

__all__ = [
    "Replication",
    "load_published",
    "replicate_haruvy_stahl",
    "replicate_spiliopoulos",
    "summarize",
]
