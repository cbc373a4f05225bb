"""What is learnt from results: baselines, sweeps, comparisons and notes."""
