"""Views in, text out: pages, plots and exports, shared by both doors."""
