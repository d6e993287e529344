package main

type sampleCmd struct{}
