"""The forms in which a result leaves csviz: tables, commands that reproduce it, and a model as Python source."""
