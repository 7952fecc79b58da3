"""Fitting a finished student to one site, from its model file and the site's ordinary audio."""
