"""One self-contained HTML page that answers for a result. `page.py` lists its sections, each of which is a function."""
