"""`python -m lookalike_services` is the `lookalike` program."""

from lookalike_services.cli.main import main

main()
