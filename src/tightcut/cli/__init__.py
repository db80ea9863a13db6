"""The ``tightcut`` command: arguments and printing."""
