"""The workspace as commands see it: the source, under the rules, with their own changes on top."""
