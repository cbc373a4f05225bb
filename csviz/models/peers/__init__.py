"""The comparison methods: the usual ways of making a classifier heed costs."""
