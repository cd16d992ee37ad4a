# rpart behind the protocol of `dtprob check`: one table in, one tree out, on each line.
#
#   Rscript rpart_driver.R EXPORTER [NAME=VALUE...]

args <- commandArgs(TRUE)
source(args[1])
invisible(loadNamespace("rpart"))

settings <- list(cp = 0, minsplit = 2, minbucket = 1)
for (pair in strsplit(args[-1], "=")) settings[[pair[1]]] <- type.convert(pair[2], as.is = TRUE)

# Base R has no JSON reader. Requests have no escapes in their text, so this one is enough.
# Every scalar stays text, and null is NA.
read_request <- function(line) {
  tokens <- regmatches(line, gregexpr("\"[^\"]*\"|[][{}]|[^][{},: ]+", line, perl = TRUE))[[1]]
  at <- 0
  value <- function() {
    token <- tokens[at <<- at + 1]
    if (!token %in% c("[", "{")) return(if (token == "null") NA else gsub("\"", "", token))
    items <- list()
    while (!tokens[at + 1] %in% c("]", "}")) {
      key <- if (token == "{") value() else length(items) + 1
      items[[key]] <- value()
    }
    at <<- at + 1
    items
  }
  value()
}

answer <- function(request) {
  # R does not always read a decimal as the nearest double, but it reads hexadecimal exactly.
  doubles <- function(cells) {
    text <- as.character(unlist(cells))
    listed <- text %in% names(request$hex)
    text[listed] <- unlist(request$hex[text[listed]])
    as.numeric(text)
  }
  column <- function(cells, categorical) if (categorical) factor(unlist(cells)) else doubles(cells)
  data <- list()
  for (j in seq_along(request$features)) {
    feature <- request$features[[j]]
    data[[feature$name]] <- column(lapply(request$X, `[[`, j), feature$kind == "categorical")
  }
  data$y <- column(request$y, request$task == "classification")
  weights <- if (is.list(request$weights)) doubles(request$weights)
  do.call(dtprob_rpart_fit_json, c(list(as.data.frame(data), weights), settings))
}

input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  writeLines(tryCatch(answer(read_request(line)), error = function(error) {
    dtprob_json_object(list(error = dtprob_json_text(conditionMessage(error))))
  }))
  flush(stdout())
}
