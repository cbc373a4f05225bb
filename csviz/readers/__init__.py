"""Reading files, pastes and arrays as data sets and cost sheets. `loading` is the place to start."""
