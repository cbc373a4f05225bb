"""`python -m csviz`."""

from csviz.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
