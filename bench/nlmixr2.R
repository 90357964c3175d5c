# Rscript nlmixr2.R WORKLOAD DATA.csv prints nlmixr2's seconds for 300 + 100 iterations on one core, with its set-up
# taken out: the slope between a run of that length and a longer one.
suppressMessages(library(nlmixr2))
rxode2::setRxThreads(1)
arguments <- commandArgs(TRUE)

models <- list(
  yield = function() {
    ini({ tY <- 8; tX <- 100; tB <- -2; eY ~ 4; eX ~ 2500; eB ~ 1; s <- 1 })
    model({ Ymax <- tY + eY; Xmax <- tX + eX; B <- tB + eB; f <- Ymax + B * 1e-4 * (nitrogen < Xmax) * (nitrogen - Xmax)^2; f ~ add(s) })
  },
  theo = function() {
    ini({ lka <- 0; lV <- 3; lCL <- -0.7; eka ~ 1; eV ~ 1; eCL ~ 1; s <- 1 })
    model({
      ka <- exp(lka + eka); V <- exp(lV + eV); CL <- exp(lCL + eCL)
      f <- 320 * ka / (V * (ka - CL / V)) * (exp(-CL / V * time) - exp(-ka * time)); f ~ add(s)
    })
  },
  `theo-ode` = function() {
    ini({ lka <- 0; lV <- 3; lCL <- -0.7; eka ~ 1; eV ~ 1; eCL ~ 1; s <- 1 })
    model({
      ka <- exp(lka + eka); V <- exp(lV + eV); CL <- exp(lCL + eCL)
      d/dt(depot) <- -ka * depot; d/dt(central) <- ka * depot - CL / V * central
      f <- central / V; f ~ add(s)
    })
  },
  michaelis = function() {
    ini({ lka <- 0; lV <- log(25); lVmax <- log(25); lKm <- log(5); eka ~ 0.25; eV ~ 0.25; eVmax ~ 0.25; eKm ~ 0.25; s <- 1 })
    model({
      ka <- exp(lka + eka); V <- exp(lV + eV); Vmax <- exp(lVmax + eVmax); Km <- exp(lKm + eKm)
      d/dt(depot) <- -ka * depot; d/dt(central) <- ka * depot - Vmax * central / (Km * V + central)
      f <- central / V; f ~ add(s)
    })
  }
)

data <- read.csv(arguments[2])
data <- data[!names(data) %in% c("cmt", "rate", "dur")]
renamed <- c(y = "dv", t = "time", dose = "nitrogen")
names(data) <- ifelse(names(data) %in% names(renamed), renamed[names(data)], names(data))
if (is.null(data$time)) data$time <- ave(data$id, data$id, FUN = seq_along)

seconds <- function(times) {
  control <- saemControl(nBurn = 300 * times, nEm = 100 * times, nmc = if (arguments[1] == "yield") 2 else 5,
    print = 0, handleUninformativeEtas = FALSE, calcTables = FALSE)
  system.time(suppressWarnings(suppressMessages(nlmixr2(models[[arguments[1]]], data, "saem", control))))[["elapsed"]]
}
invisible(seconds(0.04))
longer <- if (is.null(data$amt)) 20 else 2
cat("\n", (seconds(longer) - seconds(1)) / (longer - 1), "\n", sep = "")
