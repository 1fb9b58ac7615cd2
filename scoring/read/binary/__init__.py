"""Packed files, Parquet and R's .rds. Each module is imported only when such a file comes."""
