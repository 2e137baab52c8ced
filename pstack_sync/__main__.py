"""`python -m pstack_sync`."""

from pstack_sync._cli.app import main

main()
