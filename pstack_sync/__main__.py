"""`python -m pstack_sync`."""

from pstack_sync._cli.entry import main

main()
