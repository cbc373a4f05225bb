"""Small tools that every layer uses: errors, progress, caching, threads and processes, files, records and text."""
