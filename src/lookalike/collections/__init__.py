"""What is stored: collections, their published versions, and the features behind them."""
