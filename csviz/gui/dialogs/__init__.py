"""Questions, dialogs and pages that open beside the window."""
