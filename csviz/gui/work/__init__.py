"""The work that turns an edit into a frame, off the GUI thread.

    Session (the edit) → Trainer (a Result) → Renderer (a Frame) → plots and panels
                                            ↘ Background (baselines, sweeps and pins)

Each of these knows what to do, and none of them when. That is decided by `Scheduler`, a state machine, to which
`LiveLoop` connects them. In a drag:

1. The slider calls `Session.slide`, which keeps only the newest move.
2. Once the last frame has been painted, the move becomes an edit, and `Trainer` trains a preview on its `Worker`.
3. `Renderer` has `frames.render` draw the visible plots on a second `Worker`, and paints them.

On release the same path runs once more, at final quality, and the background work resumes.
"""
