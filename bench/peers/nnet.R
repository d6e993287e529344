# Rscript nnet.R TRAIN TEST CLASSIFY: 20 units, with the best of three decays on a fifth of the rows.
library(nnet)
arguments <- commandArgs(trailingOnly = TRUE)
train <- as.matrix(read.csv(arguments[1]))
test <- as.matrix(read.csv(arguments[2]))
classify <- as.logical(arguments[3])
last <- ncol(train)
x <- scale(train[, -last])
y <- train[, last]
targets <- if (classify) class.ind(y) else scale(y)

fit <- function(rows, decay) {
  nnet(x[rows, ], targets[rows, , drop = FALSE], size = 20, decay = decay, maxit = 500,
       linout = !classify, softmax = classify, trace = FALSE)
}
error <- function(model, inputs, truth) {
  out <- predict(model, inputs)
  if (classify) mean(colnames(targets)[max.col(out)] != truth) else sqrt(mean((out * sd(y) + mean(y) - truth)^2))
}

set.seed(1)
held <- sample(nrow(x), nrow(x) %/% 5)
decays <- c(1e-3, 1e-2, 1e-1)
errors <- sapply(decays, function(decay) error(fit(-held, decay), x[held, ], y[held]))
inputs <- scale(test[, -last], attr(x, "scaled:center"), attr(x, "scaled:scale"))
result <- error(fit(seq_len(nrow(x)), decays[which.min(errors)]), inputs, test[, last])
cat(if (classify) 1 - result else result)
