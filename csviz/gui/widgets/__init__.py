"""The controls and the look that panels and tabs are built from."""
