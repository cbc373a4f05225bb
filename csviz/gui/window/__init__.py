"""The main window, which joins the other parts, with its commands and menus."""
