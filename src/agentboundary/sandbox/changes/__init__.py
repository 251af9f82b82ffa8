"""What a sandbox changed, kept apart from the source until it is committed or discarded."""
