"""From sample annotations to classes, subjects and covariates."""
