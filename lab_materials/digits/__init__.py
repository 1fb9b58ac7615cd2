"""A linear SVM on handwritten digits."""
