"""Pages, styles and scripts."""
