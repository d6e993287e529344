"""Predistortion on simulated amplifiers that share no code or form with the models that Newel fits."""
