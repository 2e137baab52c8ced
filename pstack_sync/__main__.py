"""`python -m pstack_sync`."""

from pstack_sync.cli.app import main

main()
