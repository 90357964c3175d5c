# Writes laplace.json: what lme4 and nlmixr2 find on decay.csv, which ranef simulated. Run it in this folder.
suppressMessages(library(nlmixr2))
data <- read.csv("decay.csv")

curve <- deriv(~ exp(lA - exp(lk) * t), c("lA", "lk"), function.arg = c("t", "lA", "lk"))
control <- lme4::nlmerControl(optimizer = "bobyqa", tolPwrss = 1e-12)
found <- lme4::nlmer(y ~ curve(t, lA, lk) ~ (lA | id) + (lk | id), data, start = c(lA = 2.3, lk = -1.2), control = control)
sds <- as.data.frame(lme4::VarCorr(found))$sdcor
lme4 <- c(setNames(exp(lme4::fixef(found)), c("A", "k")), sd_A = sds[1], sd_k = sds[2], sigma_additive = sds[3], loglik = logLik(found))

model <- function() {
  ini({ lA <- 2.3; lk <- -1.2; eA + ek ~ c(0.1, 0.01, 0.2); a <- 0.3; b <- 0.1 })
  model({ f <- exp(lA + eA - exp(lk + ek) * time); f ~ add(a) + prop(b) + combined2() })
}
control <- foceiControl(print = 0, outerOpt = "bobyqa", sigdig = 7, calcTables = FALSE)
found <- nlmixr2(model, transform(data, time = t, dv = y, t = NULL, y = NULL), "focei", control)
nlmixr2 <- c(
  setNames(c(exp(found$theta[1:2]), found$theta[3:4]), c("A", "k", "sigma_additive", "sigma_proportional")),
  setNames(sqrt(diag(found$omega)), c("sd_A", "sd_k")), cor_A_k = cov2cor(found$omega)[1, 2], loglik = logLik(found)
)
jsonlite::write_json(list(lme4 = as.list(lme4), nlmixr2 = as.list(nlmixr2)), "laplace.json", auto_unbox = TRUE, digits = 6, pretty = TRUE)
