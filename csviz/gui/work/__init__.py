"""The work that turns an edit into a frame, off the GUI thread.

    Session (the edit) → Trainer (a Result) → Renderer (a Frame) → plots and panels
                                            ↘ Background (baselines, sweeps and pins)

In a drag, training, drawing and painting take turns, since they share one interpreter:

1. The slider calls `Session.slide`, which keeps only the newest move while a frame is being made.
2. `Trainer` takes that move, and trains a preview on its `Worker`.
3. `Renderer` has `frames.render` draw the visible plots on a second `Worker`, and paints them.
4. It then calls `Trainer.take_waiting_edit`, which goes back to step 2.

On release the same path runs once more, at final quality, and the background work resumes.
"""
