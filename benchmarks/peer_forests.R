# Seconds a forest for R's libraries. Arguments: values (samples x genes, then the label) and
# jobs (one forest a line: training rows; test rows; columns), as written by peers.py.
suppressMessages({library(randomForest); library(ranger)})
args <- commandArgs(TRUE)
values <- as.matrix(read.csv(args[1], header = FALSE))
labels <- factor(values[, ncol(values)])
jobs <- lapply(strsplit(readLines(args[2]), ";"), function(line) {
  at <- lapply(strsplit(line, " "), function(part) as.integer(part) + 1)
  list(x = values[at[[1]], at[[3]], drop = FALSE], y = labels[at[[1]]],
       test = values[at[[2]], at[[3]], drop = FALSE], truth = labels[at[[2]]])
})
report <- function(name, classify) {
  classify(jobs[[1]])
  seconds <- system.time(right <- sapply(jobs, function(job) mean(classify(job) == job$truth)))
  cat(name, seconds[["elapsed"]] / length(jobs), mean(right), "\n")
}
report("randomForest", function(job) {
  randomForest(job$x, job$y, xtest = job$test, ntree = 100)$test$predicted
})
report("ranger", function(job) {
  fit <- ranger(x = job$x, y = job$y, num.trees = 100, num.threads = 1, oob.error = FALSE)
  predict(fit, job$test, num.threads = 1)$predictions
})
