"""Playing many episodes: experiments, workers, the budget and the forecast."""
