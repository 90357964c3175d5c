library(nlme)

fit <- function(data, options) {
  found <- nlme(
    y ~ top / (1 + exp((mid - day) / scale)), data,
    fixed = top + mid + scale ~ 1, random = pdDiag(top + mid ~ 1), groups = ~id, start = unlist(options$start)
  )
  errors <- sqrt(diag(vcov(found)))
  sds <- sqrt(diag(pdMatrix(found$modelStruct$reStruct)$id)) * found$sigma
  c(
    fixef(found),
    setNames(errors, paste0("se_", names(errors))),
    setNames(sds, paste0("sd_", names(sds))),
    sigma_additive = found$sigma
  )
}
