"""Drawing figures on screen with pyqtgraph."""
