package newel

// Version is this release's number.
const Version = "0.2.0"
