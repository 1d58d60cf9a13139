"""Episodes, their statistics, reports, videos and speed."""
