"""Run the command as ``python -m tightcut``."""

from tightcut.cli.app import main

main()
