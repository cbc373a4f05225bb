"""The tabs in the middle of the window, which `catalog.py` lists."""
