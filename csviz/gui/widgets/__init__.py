"""The controls, notices and theme that the panels, tabs and dialogs are built from."""
