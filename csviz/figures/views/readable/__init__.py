"""The views of the readable models: the scorecard as a card, the tree as a tree, and cost against size."""
