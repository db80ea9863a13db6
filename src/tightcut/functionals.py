"""The functionals under their public name, for ``from tightcut.functionals import norm``."""

from tightcut.nonlinear.functionals import *  # noqa: F403
from tightcut.nonlinear.functionals import __all__ as __all__
