"""Cross-validation of two classes, as maTE and SVM-RCE share it."""
