# Rscript fits.R FITTER FIT.json DATA.csv fits one data set by lmer, nlme or nlmixr2's focei, from the same start as ranef.
# It prints the CPU seconds of a warm call, and the estimates under ranef's names, as JSON.
arguments <- commandArgs(TRUE)
fit <- jsonlite::fromJSON(arguments[2], simplifyVector = FALSE)
data <- read.csv(arguments[3])
parameters <- names(fit$parameters)
random <- parameters[sapply(fit$parameters, function(each) each$sd > 0)]
is_logged <- sapply(fit$parameters, function(each) each$distribution == "lognormal")
start <- sapply(fit$parameters, function(each) each$value)
start[is_logged] <- log(start[is_logged])
error <- names(fit$error)

named <- function(found, means, sds, sigma) {
  means[is_logged] <- exp(means[is_logged])
  as.list(c(loglik = as.numeric(logLik(found)), setNames(means, parameters), setNames(sds, paste0("sd_", random)), setNames(sigma, paste0("sigma_", error))))
}

by_lmer <- function() {
  formula <- as.formula(fit$lmer)
  function() {
    found <- lme4::lmer(formula, data, REML = FALSE)
    vcov(found)
    named(found, lme4::fixef(found), attr(lme4::VarCorr(found)$id, "stddev"), sigma(found))
  }
}

by_nlme <- function() {
  suppressMessages(library(nlme))
  if (!is.null(data$evid)) data <- transform(data[data$evid == 0, ], y = dv)
  lines <- c(sprintf("%1$s <- exp(%1$s)", parameters[is_logged]), fit$closed %||% fit$predict)
  inputs <- paste(c(parameters, intersect(names(data), all.vars(parse(text = lines)))), collapse = ", ")
  prediction <<- eval(parse(text = sprintf("function(%s) {\n%s\n}", inputs, paste(lines, collapse = "\n"))))
  sum_of <- function(names) as.formula(paste(paste(names, collapse = " + "), "~ 1"))
  settings <- list(
    as.formula(sprintf("y ~ prediction(%s)", inputs)), data, fixed = sum_of(parameters), groups = ~id, start = start,
    random = if (length(fit$correlations)) pdLogChol(sum_of(random)) else pdDiag(sum_of(random)),
    weights = if (error == "proportional") varPower(fixed = 1)
  )
  function() {
    found <- do.call(nlme, settings)
    named(found, fixef(found), sqrt(diag(pdMatrix(found$modelStruct$reStruct)$id)) * found$sigma, found$sigma)
  }
}

by_focei <- function() {
  suppressMessages(library(nlmixr2))
  rxode2::setRxThreads(1)
  sums <- paste0("t.", parameters, ifelse(parameters %in% random, paste0(" + e.", parameters), ""))
  lines <- c(
    "function() { ini({", sprintf("t.%s <- %.10g", parameters, start), sprintf("s <- %g", fit$error[[1]]),
    sprintf("e.%s ~ %g", random, sapply(fit$parameters[random], function(each) each$sd^2)), "}); model({",
    sprintf(ifelse(is_logged, "%s <- exp(%s)", "%s <- %s"), parameters, sums),
    sprintf("%s <- %s", names(fit$define), unlist(fit$define)), sprintf("d/dt(%s) <- %s", names(fit$odes), unlist(fit$odes)),
    sprintf("%s(0) <- %s", names(fit$initial), unlist(fit$initial)),
    sprintf("f <- %s; f ~ %s(s) }) }", fit$predict, if (error == "additive") "add" else "prop")
  )
  model <- eval(parse(text = paste(lines, collapse = "\n"), keep.source = TRUE))
  function() {
    found <- suppressMessages(nlmixr2(model, data, "focei", foceiControl(print = 0, calcTables = FALSE)))
    named(found, found$theta[paste0("t.", parameters)], sqrt(diag(found$omega))[paste0("e.", random)], found$theta[["s"]])
  }
}

`%||%` <- function(a, b) if (is.null(a)) b else a
once <- list(lmer = by_lmer, nlme = by_nlme, focei = by_focei)[[arguments[1]]]()
cpu_seconds <- function(times) sum(system.time(for (i in seq_len(times)) estimates <<- suppressWarnings(once()))[1:2]) / times
# The first call compiles the model.
times <- ceiling(1 / max(cpu_seconds(1), 0.05))
cat("\n", jsonlite::toJSON(list(seconds = cpu_seconds(times), estimates = estimates), auto_unbox = TRUE, digits = 8), "\n", sep = "")
