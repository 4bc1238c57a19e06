"""Data formats, one a module; and in `runs`, the layouts of predictions."""
