"""Checks on one receipt (`single`) and across a log (`log`)."""
