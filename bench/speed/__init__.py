"""Times Newel beside its peers. Start it with bench/speed/run."""
