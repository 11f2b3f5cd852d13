test_that("unnamed proportions subset from a reordered sheet are rejected", {
  combined <- `rownames<-`(
    buildShuffledSheet(colnames(study$betas), cbind(study$phenotypes, study$proportions)),
    NULL
  )
  expect_error(
    ewas(study$betas, ~disease, combined, combined[names(study$proportions)]),
    "subset of `data`",
    class = "methprism_error_match"
  )
  unnamed <- unname(as.matrix(study$proportions))
  expect_message(
    ewas(study$betas, ~disease, combined, unnamed[, 6:1] / 2),
    class = "methprism_message_order"
  )
})
