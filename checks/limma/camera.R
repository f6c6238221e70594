# Rscript camera.R FOLDER FORMULA: limma's answers for the values, samples and targets in FOLDER.
suppressMessages(library(limma))
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
values <- as.matrix(read.csv("values.csv", row.names = 1, na.strings = ""))
design <- model.matrix(as.formula(arguments[2]), read.csv("samples.csv", colClasses = "factor"))
pairs <- read.csv("targets.csv", na.strings = "")
sets <- ids2indices(split(pairs$genes, pairs$mirna), rownames(values))

fit <- eBayes(lmFit(values, design))
class <- ncol(design)
write.csv(data.frame(change = fit$coefficients[, class], p = fit$p.value[, class]), "genes.csv")
fixed <- camera(values, sets, design, inter.gene.cor = 0.01, sort = FALSE)
fixed$Correlation <- camera(values, sets, design, inter.gene.cor = NA, sort = FALSE)$Correlation
write.csv(fixed, "sets.csv")
