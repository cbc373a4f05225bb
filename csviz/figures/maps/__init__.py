"""The plane that the maps show, and a model's answers across it."""
