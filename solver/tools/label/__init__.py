"""Ground truth in bulk: sampling positions, valuing them and grading agents against them."""
