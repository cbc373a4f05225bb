"""The dialogs that ask the user something. All but `questions` are imported only when they are first opened."""
