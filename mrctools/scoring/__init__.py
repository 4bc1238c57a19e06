"""Rule sets, scores, intervals, comparison and the gate."""
