# Writes rxode2.json, nlmixr2.json and the data sets beside this file. Run it here, with nlmixr2 5.0.
suppressMessages({ library(nlmixr2); library(rxode2); library(jsonlite) })

rows <- function(times, ...) {
  doses <- lapply(list(...), function(dose) modifyList(list(TIME = 0, EVID = 1, AMT = 0, CMT = 1, RATE = 0, ADDL = 0, II = 0, SS = 0), dose))
  observations <- data.frame(TIME = times, EVID = 0, AMT = 0, CMT = 0, RATE = 0, ADDL = 0, II = 0, SS = 0)
  all <- rbind(do.call(rbind, lapply(doses, as.data.frame)), observations)
  all[order(all$TIME), ]
}
oral <- list(depot = "-ka * depot", central = "ka * depot - CL / V * central")
two <- list(central = "-(CL + Q) / V * central + Q / V2 * tissue", tissue = "Q / V * central - Q / V2 * tissue")
saturable <- list(depot = "-ka * depot", central = "ka * depot - Vmax * central / (Km * V + central)")
pk <- c(ka = 1.2, CL = 2.5, V = 30); pk2 <- c(CL = 4, V = 10, Q = 6, V2 = 40); mm <- c(ka = 1.2, Vmax = 18, Km = 3, V = 30)
day <- c(0.25, 1, 2.5, 6, 12, 13, 24, 30, 48)
case <- function(odes, values, data, ...) modifyList(list(odes = odes, predict = "central / V", values = as.list(values), data = data), list(...))
weighed <- cbind(rows(day, list(AMT = 100, ADDL = 3, II = 10)), WT = c(60, 60, 62, 62, 70, 75, 75, 90, 80, 80))
allometric <- list(depot = "-ka * depot", central = "ka * depot - CL * (WT / 70)^0.75 / V * central")
cases <- list(
  "repeated boluses, some at the time of an observation" = case(two, pk2, rows(c(0, day), list(AMT = 100, ADDL = 1, II = 12), list(TIME = 24, AMT = 50))),
  "overlapping infusions" = case(two, pk2, rows(day, list(AMT = 100, RATE = 10, ADDL = 2, II = 8), list(TIME = 1, AMT = 20, RATE = 40, CMT = 2))),
  "a lag and a bioavailability" = case(oral, c(pk, tlag = 0.6, Fa = 0.7), rows(day, list(AMT = 100, ADDL = 3, II = 12), list(TIME = 5, AMT = 10, CMT = 2)), doses = list(depot = list(lag = "tlag", bioavailability = "Fa"))),
  "a lag longer than the dosing interval" = case(oral, c(pk, tlag = 9.3), rows(c(10, 12, 15, 20, 30), list(AMT = 100, ADDL = 4, II = 4)), doses = list(depot = list(lag = "tlag"))),
  "a lagged infusion with a bioavailability" = case(two, c(pk2, tlag = 0.1, Fa = 0.8), rows(day, list(AMT = 100, RATE = 25, ADDL = 1, II = 11)), doses = list(central = list(lag = "tlag", bioavailability = "Fa"))),
  "a modelled duration" = case(oral, c(pk, D = 1.7, Fa = 0.7), rows(day, list(AMT = 100, RATE = -2, ADDL = 1, II = 12)), doses = list(depot = list(duration = "D", bioavailability = "Fa"))),
  "a modelled rate" = case(oral, c(pk, R = 30), rows(day, list(AMT = 100, RATE = -1, CMT = 2)), doses = list(central = list(rate = "R"))),
  "steady state by mouth" = case(oral, pk, rows(c(0, day), list(AMT = 100, II = 12, SS = 1, ADDL = 1))),
  "steady state with a lag" = case(oral, c(pk, tlag = 0.6), rows(c(0, day), list(AMT = 100, II = 12, SS = 1)), doses = list(depot = list(lag = "tlag"))),
  "steady state by infusion" = case(two, pk2, rows(c(0, day), list(AMT = 100, RATE = 50, II = 8, SS = 1), list(TIME = 8, AMT = 60))),
  "steady state that builds up slowly" = case(oral, c(ka = 1.2, CL = 0.25, V = 30), rows(day, list(AMT = 100, II = 12, SS = 1))),
  "a reset with a dose" = case(oral, pk, rows(day, list(AMT = 100), list(TIME = 12.5, AMT = 40, EVID = 4))),
  "a covariate carried forward" = case(allometric, pk, weighed, interpolation = "locf"),
  "a covariate carried backward" = case(allometric, pk, weighed, interpolation = "nocb"),
  "a chain of equal rates" = case(list(a = "-k * a", b = "k * (a - b)", c = "k * (b - c)", d = "k * (c - d)", central = "k * (d - central)"), c(k = 0.8, V = 30), rows(c(0.1, day[1:7]), list(AMT = 100))),
  "a stiff linear system" = case(oral, c(ka = 1e5, CL = 0.3, V = 30), rows(c(1e-5, 0.01, 1, 100, 1000), list(AMT = 100)), stiff = TRUE),
  "saturable elimination, with repeated doses" = case(saturable, mm, rows(day, list(AMT = 150, ADDL = 3, II = 12)), nonlinear = TRUE),
  "saturable elimination at steady state" = case(saturable, c(mm, tlag = 0.4), rows(c(0, day[1:7]), list(AMT = 120, II = 12, SS = 1)), doses = list(depot = list(lag = "tlag")), nonlinear = TRUE),
  "an indirect response" = case(c(oral, list(effect = "kout * R0 * (1 - central / (IC50 * V + central)) - kout * effect")), c(pk, kout = 0.3, R0 = 100, IC50 = 1), rows(c(1, day + 2), list(TIME = 2, AMT = 100)), predict = "effect", initial = list(effect = "R0"), nonlinear = TRUE),
  "a clearance that changes with time" = case(list(central = "-CL * (2 - exp(-t / tau)) / V * central"), c(CL = 1.5, V = 30, tau = 10), rows(day, list(AMT = 100, ADDL = 2, II = 14)), nonlinear = TRUE)
)

solved <- function(case) {
  keys <- c(lag = "alag", bioavailability = "f", duration = "dur", rate = "rate")
  dosing <- unlist(lapply(names(case$doses), function(state) sprintf("%s(%s) = %s", keys[names(case$doses[[state]])], state, case$doses[[state]])))
  code <- c(sprintf("d/dt(%s) = %s", names(case$odes), case$odes), sprintf("%s(0) = %s", names(case$initial), case$initial), dosing, paste("y =", case$predict))
  model <- rxode2(paste(code, collapse = "\n"))
  data <- transform(case$data, CMT = pmax(CMT, 1))
  at <- function(values) rxSolve(model, values, data, atol = 1e-13, rtol = 1e-12, ssAtol = 1e-12, ssRtol = 1e-11, maxsteps = 1e7, maxSS = 1e4, covsInterpolation = c(case$interpolation, "locf")[1])$y
  values <- unlist(case$values)
  # With respect to each parameter's logarithm.
  slope <- function(name) (at(replace(values, name, values[name] * exp(1e-5))) - at(replace(values, name, values[name] * exp(-1e-5)))) / 2e-5
  c(case, list(y = at(values), slopes = sapply(names(values), slope, simplify = FALSE)))
}
write_json(lapply(cases, solved), "rxode2.json", auto_unbox = TRUE, digits = I(7), dataframe = "columns")

simulated <- function(model, events, subjects, lloq = -Inf) {
  set.seed(2027); rxSetSeed(2027)
  data <- merge(data.frame(ID = seq_len(subjects)), events[c("TIME", "EVID", "AMT", "ADDL", "II")])
  data <- data[order(data$ID, data$TIME, -data$EVID), ]
  data$DV <- NA
  data$DV[data$EVID == 0] <- signif(rxSolve(model, data)$sim, 4)
  if (is.finite(lloq)) data <- transform(data, CENS = as.integer(!is.na(DV) & DV < lloq), DV = pmax(DV, lloq))
  data
}
fitted <- function(model, data, file) {
  write.csv(data, file, row.names = FALSE, na = ".", quote = FALSE)
  # Adaptive quadrature, which is near exact, restarted until its objective settles. Its other methods fall short here:
  # SAEM leaves Km far from the maximum and diverges under censoring, and the default optimiser stalls near its start.
  control <- agqControl(nAGQ = 3, outerOpt = "bobyqa", print = 0, calcTables = FALSE, rxControl = rxControl(atol = 1e-8, rtol = 1e-8))
  fit <- nlmixr2(model, data, "agq", control)
  repeat {
    again <- nlmixr2(fit, data, "agq", control)
    message("objective ", fit$objf, " to ", again$objf)
    if (again$objf > fit$objf - 0.01) break
    fit <- again
  }
  table <- fit$parFixedDf
  logs <- grep("^l", rownames(table), value = TRUE)
  fixed <- lapply(logs, function(name) list(estimate = exp(table[name, "Estimate"]), se = exp(table[name, "Estimate"]) * table[name, "SE"]))
  others <- c(setNames(sqrt(diag(fit$omega)), sub("^e", "sd_", rownames(fit$omega))), fit$theta[grep("^sigma", names(fit$theta))])
  c(setNames(fixed, sub("^l", "", logs)), lapply(others, function(estimate) list(estimate = estimate)))
}
michaelis <- function() {
  ini({ lka <- log(1.2); lV <- log(30); lVmax <- log(18); lKm <- log(3); eka ~ 0.16; eV ~ 0.04; eVmax ~ 0.04; sigma_proportional <- 0.1 })
  model({
    ka <- exp(lka + eka); V <- exp(lV + eV); Vmax <- exp(lVmax + eVmax); Km <- exp(lKm)
    d/dt(depot) <- -ka * depot
    d/dt(central) <- ka * depot - Vmax * central / (Km * V + central)
    y <- central / V
    y ~ prop(sigma_proportional)
  })
}
linear <- function() {
  ini({ lka <- log(1.2); lV <- log(30); lCL <- log(4); eka ~ 0.16; eV ~ 0.04; eCL ~ 0.09; sigma_additive <- 0.2 })
  model({
    ka <- exp(lka + eka); V <- exp(lV + eV); CL <- exp(lCL + eCL)
    d/dt(depot) <- -ka * depot
    d/dt(central) <- ka * depot - CL / V * central
    y <- central / V
    y ~ add(sigma_additive)
  })
}
write_json(list(
  michaelis = fitted(michaelis, simulated(michaelis, rows(c(0.5, 1, 2, 6, 11, 26, 30, 36, 44, 50), list(AMT = 200, ADDL = 2, II = 12)), 30), "michaelis.csv"),
  censored = fitted(linear, simulated(linear, rows(c(0.25, 0.5, 1, 2, 4, 8, 12, 16, 24), list(AMT = 100)), 40, lloq = 0.8), "censored.csv")
), "nlmixr2.json", auto_unbox = TRUE, digits = I(5))
