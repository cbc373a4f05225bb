"""The adversarial classifier, and all that is its alone."""
