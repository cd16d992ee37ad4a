# Writes an rpart tree in dtprob's neutral format, at full precision. It needs only R and rpart.
#
#   source("rpart.R")
#   fit <- rpart::rpart(Species ~ ., iris)
#   writeLines(dtprob_rpart_json(fit, iris), "tree.json")

dtprob_json_text <- function(x) {
  x <- gsub("([\"\\\\])", "\\\\\\1", enc2utf8(as.character(x)))
  for (code in 1:31) x <- gsub(intToUtf8(code), sprintf("\\u%04x", code), x, fixed = TRUE)
  sprintf("\"%s\"", x)
}

# A whole number keeps a point, so that it is read back as the same double.
dtprob_json_number <- function(x) {
  text <- sub("^(-?[0-9]+)$", "\\1.0", sprintf("%.17g", as.numeric(x)))
  ifelse(is.finite(x), text, ifelse(is.na(x), "NaN", sub("Inf", "Infinity", text)))
}

dtprob_json_list <- function(items) paste0("[", paste(items, collapse = ","), "]")

dtprob_json_object <- function(fields) {
  fields <- unlist(fields)
  paste0("{", paste(sprintf("%s:%s", dtprob_json_text(names(fields)), fields), collapse = ","), "}")
}

# The fields of one row of fit$splits. The left child is branch 0.
dtprob_rpart_test <- function(fit, row) {
  name <- rownames(fit$splits)[row]
  kind <- fit$splits[row, "ncat"]
  index <- fit$splits[row, "index"]
  if (abs(kind) == 1) {
    return(list(
      feature = dtprob_json_text(name),
      threshold = dtprob_json_number(index),
      operator = if (kind < 0) "\"<\"" else "\">=\""
    ))
  }
  levels <- attr(fit, "xlevels")[[name]]
  side <- fit$csplit[index, seq_along(levels)]
  groups <- sapply(c(1, 3), function(s) dtprob_json_list(dtprob_json_text(levels[side == s])))
  list(feature = dtprob_json_text(name), categories = dtprob_json_list(groups))
}

dtprob_rpart_nodes <- function(fit) {
  frame <- fit$frame
  ids <- as.numeric(rownames(frame))
  inner <- frame$var != "<leaf>"
  first <- cumsum(c(1, inner + frame$ncompete + frame$nsurrogate))
  classes <- attr(fit, "ylevels")
  dtprob_json_list(sapply(seq_along(ids), function(i) {
    fields <- list(rows = sprintf("%d", frame$n[i]), weight = dtprob_json_number(frame$wt[i]))
    if (frame$n[i] == 0) {
      fields$prediction <- "null"
    } else if (fit$method == "class") {
      fields$prediction <- dtprob_json_text(classes[frame$yval[i]])
      known <- seq_len((ncol(frame$yval2) - 2) / 2)
      by_class <- function(x) {
        dtprob_json_list(dtprob_json_number(c(x, rep(0, length(classes) - length(known)))))
      }
      fields$counts <- by_class(frame$yval2[i, 1 + known])
      if (!inner[i]) fields$probabilities <- by_class(frame$yval2[i, 1 + length(known) + known])
    } else {
      fields$prediction <- dtprob_json_number(frame$yval[i])
    }
    if (inner[i]) {
      children <- match(2 * ids[i] + 0:1, ids)
      fields <- c(fields, dtprob_rpart_test(fit, first[i]))
      fields$children <- dtprob_json_list(sprintf("%d", children - 1L))
      if (frame$nsurrogate[i] > 0 && fit$control$usesurrogate > 0) {
        rows <- first[i] + frame$ncompete[i] + seq_len(frame$nsurrogate[i])
        tests <- sapply(rows, function(row) dtprob_json_object(dtprob_rpart_test(fit, row)))
        fields$surrogates <- dtprob_json_list(tests)
      }
      # The rows that no surrogate places follow the majority, unless they were left at the node.
      stayed <- frame$n[i] > sum(frame$n[children]) || fit$control$usesurrogate < 2
      heavier <- sprintf("%d", which.max(frame$wt[children]) - 1L)
      fields$missing <- if (stayed) "\"stay\"" else heavier
    }
    dtprob_json_object(fields)
  }))
}

dtprob_rpart_unsupported <- function(fit) {
  loss <- fit$parms$loss
  shares <- if (fit$method == "class") {
    counts <- fit$frame$yval2[1, 1 + seq_along(fit$parms$prior)]
    counts / sum(counts)
  }
  if (!fit$method %in% c("class", "anova")) {
    paste("the method is", fit$method)
  } else if (any(fit$ordered)) {
    "a feature is an ordered factor"
  } else if (!is.null(fit$call$cost)) {
    "features have costs"
  } else if (!is.null(loss) && any(loss != 1 - diag(nrow(loss)))) {
    "there is a loss matrix"
  } else if (!is.null(shares) && any(abs(shares - fit$parms$prior) > 1e-12)) {
    "the priors are not the classes' shares"
  }
}

# One line of JSON. With `data`, the training rows, rpart's own predictions are checked too.
# `grown` is the same fit with cp = -1. Where values are missing, pruning can only be judged with it.
dtprob_rpart_json <- function(fit, data = NULL, grown = NULL) {
  control <- fit$control
  is_class <- fit$method == "class"
  criterion <- if (is_class) c("gini", "entropy")[fit$parms$split] else "squared_error"
  # prune() leaves the control as it was, and records its own cp in the table.
  cp <- if (control$cp < 0) control$cp else max(control$cp, min(fit$cptable[, "CP"]), na.rm = TRUE)
  options <- list(
    criterion = dtprob_json_text(criterion),
    max_depth = sprintf("%d", as.integer(control$maxdepth)),
    min_split = sprintf("%d", as.integer(control$minsplit)),
    min_leaf = sprintf("%d", as.integer(control$minbucket)),
    alpha = if (cp >= 0) dtprob_json_number(cp),
    pruning_loss = "\"error\""
  )
  levels <- lapply(attr(fit, "xlevels"), function(x) dtprob_json_list(dtprob_json_text(x)))
  predictions <- if (!is.null(data)) {
    # Neither rpart nor the audit counts a row with no target.
    target <- fit$terms[[2]]
    if (all(all.vars(target) %in% names(data))) {
      data <- data[stats::complete.cases(eval(target, data, environment(fit$terms))), , drop = FALSE]
    }
    if (is_class) {
      dtprob_json_text(predict(fit, data, type = "class"))
    } else {
      dtprob_json_number(predict(fit, data, type = "vector"))
    }
  }
  # rpart leaves out a row with no feature, but takes a column of weights for a feature in that.
  weighted <- "(weights)" %in% names(attr(fit$terms, "dataClasses"))
  reason <- dtprob_rpart_unsupported(fit)
  dtprob_json_object(list(
    format = "\"dtprob-neutral\"",
    version = "1",
    profile = "\"rpart\"",
    library = dtprob_json_text(paste("rpart", utils::packageVersion("rpart"))),
    options = dtprob_json_object(options),
    features = dtprob_json_list(dtprob_json_text(names(fit$ordered))),
    categorical = dtprob_json_object(levels),
    classes = if (is_class) dtprob_json_list(dtprob_json_text(attr(fit, "ylevels"))),
    nodes = dtprob_rpart_nodes(fit),
    grown = if (!is.null(grown)) dtprob_rpart_nodes(grown),
    drops_blank_rows = if (!weighted) "true",
    predictions = if (!is.null(predictions)) dtprob_json_list(predictions),
    unsupported = if (!is.null(reason)) dtprob_json_text(reason)
  ))
}

# Fits `y ~ .` on `data` and exports it, with all that the audit can use. `...` is for rpart.control.
dtprob_rpart_fit_json <- function(data, weights = NULL, split = "gini", ...) {
  control <- rpart::rpart.control(..., xval = 0)
  formula <- y ~ .
  fit_with <- function(control) {
    if (is.factor(data$y)) {
      rpart::rpart(formula, data, weights, parms = list(split = split), control = control)
    } else {
      rpart::rpart(formula, data, weights, control = control)
    }
  }
  grown <- if (anyNA(data)) fit_with(utils::modifyList(control, list(cp = -1)))
  dtprob_rpart_json(fit_with(control), data, grown)
}
