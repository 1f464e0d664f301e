"""fit(), the Fit that it returns, and saved models."""
