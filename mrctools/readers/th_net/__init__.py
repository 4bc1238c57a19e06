"""TH-Net, for long documents."""
