module github.com/newel-ml/newel

go 1.26
