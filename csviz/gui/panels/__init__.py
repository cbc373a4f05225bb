"""The side panels: inputs on the left, the outcome on the right."""
