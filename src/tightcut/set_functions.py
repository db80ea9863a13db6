"""The set functions under their public name, for ``from tightcut.set_functions import cut``."""

from tightcut.sets.set_functions import *  # noqa: F403
from tightcut.sets.set_functions import __all__ as __all__
