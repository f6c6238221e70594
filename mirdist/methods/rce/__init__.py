"""SVM-RCE: recursive elimination of gene clusters, the baseline for maTE."""
