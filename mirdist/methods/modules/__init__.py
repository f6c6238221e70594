"""miRNA-mRNA modules (Jayaswal et al. 2011): select, map, compare, cluster, pair, call."""
