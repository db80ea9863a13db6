"""The writers' way to ``atomic_path``, which lies lower because ``Graph.save`` needs it too."""

from tightcut.atomic import atomic_path

__all__ = ["atomic_path"]
