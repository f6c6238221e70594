# Writes the values and sample annotations that GEOquery reads from a file: export.R FILE FOLDER
arguments <- commandArgs(TRUE)
suppressMessages(library(GEOquery))
read <- suppressMessages(getGEO(filename = arguments[1], getGPL = FALSE, parseCharacteristics = FALSE))
save <- function(table, name) write.csv(table, file.path(arguments[2], name), row.names = FALSE)

if (is(read, "GDS")) {
  save(Table(read), "values.csv")
  save(Columns(read), "samples.csv")
} else if (is(read, "GSE")) {
  fields <- lapply(GSMList(read), function(sample) {
    meta <- Meta(sample)[c("title", "source_name_ch1", "characteristics_ch1")]
    data.frame(sample = Meta(sample)$geo_accession, field = rep(names(meta), lengths(meta)), cell = unlist(meta))
  })
  save(do.call(rbind, fields), "fields.csv")
} else {
  save(data.frame(ID_REF = rownames(read), exprs(read)), "values.csv")
  wide <- pData(read)[grep("^(title|source_name|characteristics)", names(pData(read)))]
  long <- data.frame(sample = rownames(wide), field = rep(names(wide), each = nrow(wide)))
  save(cbind(long, cell = unlist(lapply(wide, as.character))), "fields.csv")
}
