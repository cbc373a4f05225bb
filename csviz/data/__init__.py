"""Reading, generating, encoding and splitting data, and reading cost files."""
