"""The papers' published figures, and ours beside them."""

from gamelearn.replication._published import load_published
from gamelearn.replication._spiliopoulos import Replication, replicate_spiliopoulos
from gamelearn.replication._summary import summarize

__all__ = ["Replication", "load_published", "replicate_spiliopoulos", "summarize"]
