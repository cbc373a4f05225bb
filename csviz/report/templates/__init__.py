"""The Jinja2 templates and the style sheet of the reports. `base.html` is the frame that both pages extend."""
