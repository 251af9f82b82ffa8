"""The process that serves every sandbox of one caller through a single FUSE mount."""
