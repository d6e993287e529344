"""The programs that Newel is compared with, in speed and in accuracy."""
