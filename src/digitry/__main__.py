"""`python -m digitry` is the `digitry` command."""

from digitry.cli import main

if __name__ == "__main__":
    main()
