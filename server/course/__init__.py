"""The rules: challenges, groups, submissions, publications, imports and reports."""
