"""The window's side panels, which hold the inputs on the left and the outcome on the right."""
