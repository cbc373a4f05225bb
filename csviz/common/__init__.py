"""Small tools that every layer uses: errors, progress, safe writing and text."""
