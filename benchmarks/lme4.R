# Fits each outcome of the ratings in a CSV file, and writes what it found as CSV. benchmarks/beside_lme4.py runs it.
suppressMessages(library(lme4))
ratings <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE)
# Over a series of sittings, stations are random too: lme4 is far slower with hundreds of fixed effects.
others <- if ("sitting" %in% names(ratings)) c("(1 | station)", "(1 | sitting)") else "station"
found <- lapply(intersect(c("percent", "grade"), names(ratings)), function(outcome) {
  model <- reformulate(c(others, "(1 | rater)", "(1 | candidate)"), outcome)
  # Without the derivatives, which only check convergence, lme4 is at its fastest.
  control <- lmerControl(calc.derivs = FALSE)
  lmer(model, head(ratings[order(ratings$candidate), ], 800), control = control)  # loads what it needs
  seconds <- system.time(fit <- lmer(model, ratings, control = control))
  variances <- as.data.frame(VarCorr(fit))
  raters <- ranef(fit, condVar = FALSE)$rater
  data.frame(
    outcome,
    name = c("seconds", variances$grp, rownames(raters)),
    value = c(seconds[["user.self"]] + seconds[["sys.self"]], variances$vcov, raters[, 1])
  )
})
message("lme4 ", packageVersion("lme4"))
write.csv(do.call(rbind, found), row.names = FALSE)
